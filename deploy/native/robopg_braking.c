#include "robopg_braking.h"

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }
static int64_t triangle(int64_t n) { return n * (n + 1) / 2; }

static int64_t square_root(int64_t value) {
    int64_t root = 0, bit = INT64_C(1) << 62;
    while (bit > value) bit >>= 2;
    for (; bit; bit >>= 2) {
        bool fits = value >= root + bit;
        if (fits) value -= root + bit;
        root = (root >> 1) + (fits ? bit : 0);
    }
    return root;
}

/* The velocity that is still gained while an acceleration is eased off. */
static int64_t easing(int64_t acceleration, int64_t change) {
    int64_t ticks = robopg_abs(acceleration) / change;
    int64_t gain = ticks * robopg_abs(acceleration) - change * triangle(ticks);
    return acceleration >= 0 ? gain : -gain;
}

static int64_t landing_ticks(int64_t gap, int64_t change) { return (square_root(1 + 8 * gap / change) - 1) / 2; }

/* The next acceleration on the quickest way to `velocity`. */
static int64_t towards(robopg_motion motion, int64_t velocity, const robopg_limits *limits) {
    int64_t gap = velocity - motion.velocity, n = landing_ticks(robopg_abs(gap), limits->jerk);
    int64_t size = least((limits->jerk * triangle(n) + robopg_abs(gap)) / (n + 1), limits->acceleration);
    return motion.acceleration + robopg_clipped((gap >= 0 ? size : -size) - motion.acceleration, limits->jerk);
}

static robopg_motion after(robopg_motion motion, int64_t acceleration, const robopg_limits *limits) {
    motion.acceleration = acceleration;
    motion.velocity += acceleration;
    motion.position = robopg_clipped(motion.position + motion.velocity * limits->tick, INT32_MAX * ROBOPG_MICRO);
    return motion;
}

static robopg_motion within(robopg_motion motion, const robopg_limits *limits) {
    motion.velocity = robopg_clipped(motion.velocity, limits->speed);
    motion.acceleration = robopg_clipped(motion.acceleration, limits->acceleration);
    return motion;
}

/* Where braking ends, summed in closed form: the deceleration ramps up, stays at its limit, and lands. */
static int64_t resting_place(robopg_motion motion, const robopg_limits *limits) {
    int64_t most = limits->acceleration, c = limits->jerk;
    int64_t sign = motion.velocity + easing(motion.acceleration, c) >= 0 ? 1 : -1;
    int64_t v = sign * motion.velocity, a = sign * motion.acceleration;

    int64_t turn = robopg_floor_divide(a, c), left = a - turn * c, peak = v + turn * a - c * triangle(turn);
    int64_t k = turn + (left + square_root(greatest(0, left * left + c * (peak - left)))) / c;
    k = greatest(0, least(k, (a + most) / c));
    int64_t travel = k * v + a * triangle(k) - c * (k * (k + 1) * (k + 2) / 6);
    v += k * a - c * triangle(k);

    int64_t m = greatest(0, v - easing(most, c)) / most;
    travel += m * v - most * triangle(m);
    v = greatest(0, v - m * most);

    int64_t n = landing_ticks(v, c);
    travel += (n * v - c * (n * (n + 1) * (n + 2) / 6)) / 2;
    return motion.position + sign * travel * limits->tick;
}

bool robopg_limits_usable(const robopg_limits *limits) {
    int64_t speed = limits->speed, most = limits->acceleration, change = limits->jerk;
    return least(speed, least(most, change)) >= 1 && greatest(speed, greatest(most, change)) <= INT64_C(1) << 30 &&
           greatest(speed / most, most / change) <= 4096 && most * (most / change) <= INT64_C(1) << 31;
}

robopg_motion robopg_brake(robopg_motion motion, const robopg_limits *limits) {
    motion = within(motion, limits);
    return after(motion, towards(motion, 0, limits), limits);
}

robopg_motion robopg_rejoin(robopg_motion motion, robopg_motion host, const robopg_limits *limits) {
    motion = within(motion, limits);
    int64_t goal = resting_place(within(host, limits), limits), safe = towards(motion, 0, limits);
    int64_t sign = resting_place(after(motion, safe, limits), limits) <= goal ? 1 : -1;
    int64_t beyond = towards(motion, sign * limits->speed, limits) + sign;
    while (robopg_abs(beyond - safe) > 1) {
        int64_t trial = safe + sign * (robopg_abs(beyond - safe) / 2);
        if (sign * resting_place(after(motion, trial, limits), limits) <= sign * goal)
            safe = trial;
        else
            beyond = trial;
    }
    return after(motion, safe, limits);
}
