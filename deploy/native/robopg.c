#include "robopg.h"

#include "robopg_braking.h"
#include "robopg_framing.h"

enum { DESCRIBE = 1, TUNE, ENABLE, COMMAND, POLL, DISABLE, DESCRIPTION = 0x81, TUNING, STATE };
typedef enum { OFF, FOLLOWING, BRAKING, HOLDING, REJOINING } phase;
typedef enum { OBEYED, MALFORMED, NOT_TUNED, MOVING, FAULTY } refusal;

#define VERSION 1
#define HEADER_SIZE 6
#define TUNING_SIZE (6 + 22 * ROBOPG_AXES)
#define COMMAND_SIZE (2 + 18 * ROBOPG_AXES)
#define LARGEST (HEADER_SIZE + 6 + 23 * ROBOPG_AXES)
#define FULL_STIFFNESS 0xFFFFu
#define BLEND INT64_C(50000) /* µs for the feed-forward to go from the host's torque to our own, or back */
#define CLOSE (4 * ROBOPG_MICRO)

typedef struct {
    uint32_t kp, kd, torque;
    robopg_limits limits;
} tuning;

typedef struct {
    bool gripper;
    tuning tuning;
    robopg_motion own, host;
    int32_t torque, hold, inertia;
} axis;

static struct {
    phase phase;
    bool heard_any, tuned, overflowed;
    uint32_t last_sequence, tick, quiet, heard, stepped, stiffness;
    int64_t share; /* of the host's torque in the feed-forward, out of BLEND */
    axis axes[ROBOPG_AXES];
    uint8_t staged[TUNING_SIZE], reply[LARGEST + ROBOPG_CRC_SIZE];
    uint8_t input[ROBOPG_LINE_SIZE(LARGEST)], output[ROBOPG_LINE_SIZE(LARGEST)];
    size_t input_size;
} device;

#define EACH_AXIS(i) for (unsigned i = 0; i < ROBOPG_AXES; i++)
#define EACH_JOINT(joint) \
    for (axis *joint = device.axes; joint < device.axes + ROBOPG_AXES; joint++) \
        if (!joint->gripper)

static int32_t take_signed(const uint8_t **cursor, unsigned size) {
    int64_t value = robopg_take(cursor, size), half = INT64_C(1) << (8 * size - 1);
    return (int32_t)(value < half ? value : value - 2 * half);
}

static tuning take_tuning(const uint8_t **cursor, uint32_t tick) {
    tuning taken;
    taken.kp = robopg_take(cursor, 4);
    taken.kd = robopg_take(cursor, 4);
    taken.torque = robopg_take(cursor, 2);
    taken.limits.tick = tick;
    taken.limits.speed = robopg_take(cursor, 4);
    taken.limits.acceleration = robopg_take(cursor, 4);
    taken.limits.jerk = robopg_take(cursor, 4);
    return taken;
}

static robopg_description described(unsigned i) {
    robopg_description description = {0};
    robopg_board_describe(i, &description);
    return description;
}

static robopg_state sensed(unsigned i) {
    robopg_state state = {0};
    robopg_board_sense(i, &state);
    return state;
}

static bool at_rest(void) {
    EACH_JOINT(joint) {
        if (joint->own.velocity || joint->own.acceleration) return false;
    }
    return true;
}

static void grip(unsigned i, int32_t position) {
    const tuning *tuned = &device.axes[i].tuning;
    robopg_drive drive = {position, 0, tuned->kp, tuned->kd, 0, (int16_t)tuned->torque, false};
    robopg_board_drive(i, &drive);
}

/* The host's torque is `trusted` while we accelerate as the host does; otherwise its inertial part is wrong. */
static void drive_joints(bool trusted) {
    device.share += trusted ? (int64_t)device.tick : -(int64_t)device.tick;
    device.share = device.share < 0 ? 0 : device.share > BLEND ? BLEND : device.share;
    EACH_JOINT(joint) {
        int64_t own = robopg_floor_divide(joint->inertia * joint->own.acceleration, joint->tuning.limits.acceleration);
        own = robopg_clipped(joint->hold + own, INT16_MAX);
        robopg_drive drive = {
            .position = (int32_t)robopg_floor_divide(joint->own.position + ROBOPG_MICRO / 2, ROBOPG_MICRO),
            .velocity = (int32_t)joint->own.velocity,
            .kp = (uint32_t)((uint64_t)joint->tuning.kp * device.stiffness / FULL_STIFFNESS),
            .kd = joint->tuning.kd,
            .torque = (int16_t)(own + robopg_floor_divide((joint->torque - own) * device.share, BLEND)),
            .most_torque = (int16_t)joint->tuning.torque,
            .brake = device.stiffness < FULL_STIFFNESS,
        };
        robopg_board_drive((unsigned)(joint - device.axes), &drive);
    }
}

static refusal tune(const uint8_t *body, size_t size) {
    if (size != TUNING_SIZE) return MALFORMED;
    const uint8_t *cursor = body;
    uint32_t tick = robopg_take(&cursor, 2), quiet = robopg_take(&cursor, 4);
    if (tick == 0 || quiet <= tick || quiet > ROBOPG_MICRO) return MALFORMED;
    EACH_AXIS(i) {
        tuning taken = take_tuning(&cursor, tick);
        if (taken.torque > INT16_MAX || !robopg_limits_usable(&taken.limits)) return MALFORMED;
    }
    for (size_t at = 0; at < size; at++) device.staged[at] = body[at];
    device.tuned = true;
    return OBEYED;
}

static refusal enable(void) {
    if (device.phase != OFF && !at_rest()) return MOVING;
    EACH_AXIS(i) {
        if (sensed(i).fault) return FAULTY;
    }
    const uint8_t *cursor = device.staged;
    device.tick = robopg_take(&cursor, 2);
    device.quiet = robopg_take(&cursor, 4);
    EACH_AXIS(i) {
        device.axes[i].tuning = take_tuning(&cursor, device.tick);
        device.axes[i].gripper = described(i).mode == ROBOPG_GRIPPER;
        if (!sensed(i).on) robopg_board_switch(i, true);
    }
    device.phase = FOLLOWING;
    device.share = BLEND;
    return OBEYED;
}

static void command(const uint8_t *cursor, uint32_t now) {
    device.heard = now;
    device.stiffness = robopg_take(&cursor, 2);
    EACH_AXIS(i) {
        axis *each = &device.axes[i];
        int32_t position = take_signed(&cursor, 4);
        each->host.position = position * ROBOPG_MICRO;
        each->host.velocity = take_signed(&cursor, 4);
        each->host.acceleration = take_signed(&cursor, 4);
        each->torque = take_signed(&cursor, 2);
        each->hold = take_signed(&cursor, 2);
        each->inertia = take_signed(&cursor, 2);
        if (each->gripper) grip(i, position);
    }
    bool trusted = true;
    if (device.phase != FOLLOWING) {
        device.phase = REJOINING;
        /* Commands that were held up come in a burst, and a step for each would be faster than the limits. */
        if ((uint32_t)(now - device.stepped) < device.tick / 2) return;
        bool joined = true;
        EACH_JOINT(joint) {
            joint->own = robopg_rejoin(joint->own, joint->host, &joint->tuning.limits);
            int64_t apart = robopg_abs(joint->own.acceleration - joint->host.acceleration);
            joined = joined && robopg_abs(joint->own.position - joint->host.position) <= CLOSE &&
                     robopg_abs(joint->own.velocity - joint->host.velocity) * device.tick <= CLOSE &&
                     apart * device.tick <= CLOSE;
            trusted = trusted && apart <= joint->tuning.limits.acceleration / 4;
        }
        if (joined) device.phase = FOLLOWING;
    }
    if (device.phase == FOLLOWING) {
        EACH_JOINT(joint) joint->own = joint->host;
    }
    device.stepped = now;
    drive_joints(trusted);
}

static refusal obey(uint32_t kind, const uint8_t *body, size_t size, uint32_t now) {
    if (kind == TUNE) return tune(body, size);
    if (kind == ENABLE || kind == COMMAND) {
        if (size != COMMAND_SIZE) return MALFORMED;
        if (!device.tuned) return NOT_TUNED;
        refusal refused = kind == ENABLE ? enable() : OBEYED;
        if (!refused && device.phase != OFF) command(body, now);
        return refused;
    }
    if (size) return MALFORMED;
    if (kind == DISABLE) {
        device.phase = OFF;
        EACH_AXIS(i) robopg_board_switch(i, false);
    }
    return OBEYED;
}

static uint8_t *begin_reply(uint32_t kind, uint32_t sequence) {
    uint8_t *cursor = device.reply;
    robopg_put(&cursor, VERSION, 1);
    robopg_put(&cursor, kind, 1);
    robopg_put(&cursor, sequence, 4);
    return cursor;
}

static void send_reply(const uint8_t *end) {
    robopg_board_send(device.output, robopg_frame(device.reply, (size_t)(end - device.reply), device.output));
}

static void send_description(uint32_t sequence) {
    uint8_t *cursor = begin_reply(DESCRIPTION, sequence);
    robopg_put(&cursor, device.last_sequence, 4);
    EACH_AXIS(i) {
        robopg_description description = described(i);
        robopg_put(&cursor, description.id, 1);
        robopg_put(&cursor, description.mode, 1);
        robopg_put(&cursor, description.brake, 1);
        robopg_put(&cursor, description.torque_step, 4);
        robopg_put(&cursor, (uint32_t)description.zero, 4);
        for (size_t at = 0; at < sizeof description.model; at++) *cursor++ = (uint8_t)description.model[at];
    }
    send_reply(cursor);
}

static void send_tuning(uint32_t sequence) {
    uint8_t *cursor = begin_reply(TUNING, sequence);
    for (size_t at = 0; at < TUNING_SIZE; at++) *cursor++ = device.staged[at];
    send_reply(cursor);
}

static void send_state(uint32_t sequence, refusal refused) {
    uint8_t *cursor = begin_reply(STATE, sequence);
    robopg_put(&cursor, device.phase, 1);
    robopg_put(&cursor, refused, 1);
    EACH_AXIS(i) {
        robopg_state state = sensed(i);
        robopg_put(&cursor, (uint32_t)state.position, 4);
        robopg_put(&cursor, (uint32_t)state.velocity, 4);
        robopg_put(&cursor, (uint32_t)state.torque, 2);
        robopg_put(&cursor, (uint32_t)state.temperature, 2);
        robopg_put(&cursor, state.voltage, 2);
        robopg_put(&cursor, (state.on ? 0x80u : 0u) | (state.fault & 0x7Fu), 1);
    }
    send_reply(cursor);
}

static void answer(const uint8_t *cursor, size_t size, uint32_t now) {
    if (size < HEADER_SIZE) return;
    uint32_t version = robopg_take(&cursor, 1), kind = robopg_take(&cursor, 1), sequence = robopg_take(&cursor, 4);
    if (kind == DESCRIBE) send_description(sequence);
    if (version != VERSION || kind < TUNE || kind > DISABLE) return;
    uint32_t ahead = sequence - device.last_sequence;
    if (device.heard_any && (ahead == 0 || ahead > INT32_MAX)) return;
    device.heard_any = true;
    device.last_sequence = sequence;
    refusal refused = obey(kind, cursor, size - HEADER_SIZE, now);
    if (kind == TUNE && !refused)
        send_tuning(sequence);
    else
        send_state(sequence, refused);
}

void robopg_receive(const uint8_t *bytes, size_t size, uint32_t now) {
    for (; size--; bytes++) {
        if (*bytes == 0) {
            if (!device.overflowed) answer(device.input, robopg_unframe(device.input, device.input_size), now);
            device.input_size = 0;
            device.overflowed = false;
        } else if (device.input_size < sizeof device.input) {
            device.input[device.input_size++] = *bytes;
        } else {
            device.overflowed = true;
        }
    }
}

void robopg_advance(uint32_t now) {
    if ((device.phase == FOLLOWING || device.phase == REJOINING) && (uint32_t)(now - device.heard) >= device.quiet)
        device.phase = BRAKING;
    uint32_t waited = now - device.stepped;
    if (device.phase != BRAKING || waited < device.tick) return;
    device.stepped = waited < 2 * device.tick ? device.stepped + device.tick : now;
    EACH_JOINT(joint) joint->own = robopg_brake(joint->own, &joint->tuning.limits);
    drive_joints(false);
    if (at_rest() && device.share == 0) device.phase = HOLDING;
}
