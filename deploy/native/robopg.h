/* The device side of robopg's native protocol, version 1: see docs/buses/native.md.
 *
 * Call both functions from one loop, never from an interrupt. `now` is a free-running count of µs, which may wrap.
 */
#ifndef ROBOPG_H
#define ROBOPG_H

#ifdef __cplusplus
extern "C" {
#endif

#include "robopg_board.h"

/* Bytes from the host, cut anywhere. */
void robopg_receive(const uint8_t *bytes, size_t size, uint32_t now);

/* Call it at least twice a tick, bytes or none: it is what stops the arm when the host goes quiet. */
void robopg_advance(uint32_t now);

#ifdef __cplusplus
}
#endif

#endif
