/* How the device moves a set-point by itself. A tick is a ← a′, v ← v + a′, p ← p + v·tick. */
#ifndef ROBOPG_BRAKING_H
#define ROBOPG_BRAKING_H

#include <stdbool.h>
#include <stdint.h>

#define ROBOPG_MICRO INT64_C(1000000)

/* 10⁻¹² rad; µrad/s; µrad/s in a tick */
typedef struct {
    int64_t position, velocity, acceleration;
} robopg_motion;

/* µs; µrad/s; µrad/s in a tick; and the change of that in a tick */
typedef struct {
    int64_t tick, speed, acceleration, jerk;
} robopg_limits;

/* Whether they keep the arithmetic of the functions below within 64 bits. */
bool robopg_limits_usable(const robopg_limits *limits);

/* One tick of the quickest stop. */
robopg_motion robopg_brake(robopg_motion motion, const robopg_limits *limits);

/* The tick that brings our resting place nearest to the host's, without passing it. */
robopg_motion robopg_rejoin(robopg_motion motion, robopg_motion host, const robopg_limits *limits);

static inline int64_t robopg_abs(int64_t value) { return value < 0 ? -value : value; }

static inline int64_t robopg_clipped(int64_t value, int64_t most) {
    return value < -most ? -most : value > most ? most : value;
}

/* C's own division rounds towards zero. */
static inline int64_t robopg_floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

#endif
