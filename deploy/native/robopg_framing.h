/* Frames on the line: data and its CRC-32, stuffed by COBS, between two zero bytes. */
#ifndef ROBOPG_FRAMING_H
#define ROBOPG_FRAMING_H

#include <stddef.h>
#include <stdint.h>

#define ROBOPG_CRC_SIZE 4
#define ROBOPG_LINE_SIZE(size) ((size) + ROBOPG_CRC_SIZE + ((size) + ROBOPG_CRC_SIZE) / 254 + 3)

/* Appends the CRC to `data`, which must have room for it, and writes the frame to `line`. Returns its size there. */
size_t robopg_frame(uint8_t *data, size_t size, uint8_t *line);

/* Decodes, in place, the bytes from between two zeros. Returns the size of the data, or 0 if it is damaged. */
size_t robopg_unframe(uint8_t *bytes, size_t size);

/* Little-endian numbers of 1 to 4 bytes. Both move the cursor on. */
uint32_t robopg_take(const uint8_t **cursor, unsigned size);
void robopg_put(uint8_t **cursor, uint32_t value, unsigned size);

#endif
