/* What robopg.c needs from your firmware. Set the number of axes, and write the five functions.
 *
 * Angles are the motor's own, in µrad, and count whole turns. Speeds are in µrad/s. Torques are in steps of the axis's
 * `torque_step`. The functions are called only from robopg_receive and robopg_advance, and none of them may wait.
 */
#ifndef ROBOPG_BOARD_H
#define ROBOPG_BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef ROBOPG_AXES
#define ROBOPG_AXES 7 /* the joints, and the gripper if there is one: 1 to 65 */
#endif

enum { ROBOPG_JOINT = 1, ROBOPG_GRIPPER = 2 };

enum {
    ROBOPG_HEALTHY,
    ROBOPG_SILENT, /* the motor's driver has not answered lately, so the measurement is old */
    ROBOPG_OVERHEATING,
    ROBOPG_OVERLOAD,
    ROBOPG_LOW_VOLTAGE,
    ROBOPG_HIGH_VOLTAGE,
    ROBOPG_ENCODER_FAILURE,
    ROBOPG_WRONG_MODE,
    ROBOPG_NOT_HOMED
};

typedef struct {
    uint8_t id;           /* `motor.id` in the arm file */
    uint8_t mode;         /* ROBOPG_JOINT or ROBOPG_GRIPPER */
    bool brake;           /* whether it has one that closes without power */
    uint32_t torque_step; /* nN·m; 32767 steps must cover the motor's torque */
    int32_t zero;         /* what you take off the encoder's own angle, if anything */
    char model[12];
} robopg_description;

typedef struct {
    int32_t position, velocity;
    int16_t torque;
    int16_t temperature; /* 0.1 °C */
    uint16_t voltage;    /* 0.01 V */
    uint8_t fault;
    bool on; /* whether the motor truly is, so false after it has restarted or cut out */
} robopg_state;

/* torque = kp·(position − q) + kd·(velocity − q̇) + `torque`, clipped to ±`most_torque` */
typedef struct {
    int32_t position, velocity;
    uint32_t kp, kd; /* steps per rad, and per rad/s */
    int16_t torque, most_torque;
    bool brake; /* keep the brake closed, if there is one */
} robopg_drive;

/* Both are handed a struct of zeros to fill in. */
void robopg_board_describe(unsigned axis, robopg_description *description);
void robopg_board_sense(unsigned axis, robopg_state *state);

/* Either way the motor is limp, and its brake closed, until the next robopg_board_drive. */
void robopg_board_switch(unsigned axis, bool on);

/* Run the servo law on this, at 1 kHz or more, until the next call. A motor that is off ignores it. */
void robopg_board_drive(unsigned axis, const robopg_drive *drive);

/* Copy one whole frame into the transmit queue, or drop it if there is no room. */
void robopg_board_send(const uint8_t *bytes, size_t size);

#endif
