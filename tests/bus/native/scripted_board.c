/* A board that takes its time, bytes and faults from standard input, and prints all that is done to it. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "robopg.h"

static robopg_state states[ROBOPG_AXES];

void robopg_board_describe(unsigned axis, robopg_description *description) {
    description->id = (uint8_t)(axis + 1);
    description->mode = axis == 2 ? ROBOPG_GRIPPER : ROBOPG_JOINT;
    description->brake = true;
    description->torque_step = 0x01020304;
    description->zero = -1 - (int32_t)axis;
    memcpy(description->model, "twelve bytes", 12);
}

void robopg_board_sense(unsigned axis, robopg_state *state) {
    *state = states[axis];
    state->temperature = -55;
    state->voltage = 48000;
}

void robopg_board_switch(unsigned axis, bool on) {
    states[axis].on = on;
    printf("switch %u %d\n", axis, on);
}

void robopg_board_drive(unsigned axis, const robopg_drive *drive) {
    states[axis].position = drive->position;
    states[axis].velocity = drive->velocity;
    states[axis].torque = drive->torque;
    printf("drive %u %" PRId32 " %" PRId32 " %" PRIu32 " %" PRIu32 " %d %d\n", axis, drive->position, drive->velocity,
           drive->kp, drive->kd, drive->torque, drive->most_torque);
}

void robopg_board_send(const uint8_t *bytes, size_t size) {
    printf("send ");
    while (size--) printf("%02x", *bytes++);
    printf("\n");
}

int main(void) {
    char what;
    uint32_t first, second;
    while (scanf(" %c %" SCNu32 " %" SCNu32, &what, &first, &second) == 3) {
        if (what == 'f') states[first].fault = (uint8_t)second;
        if (what == 'a') robopg_advance(first);
        for (uint8_t byte; what == 'r' && second-- && scanf("%2" SCNx8, &byte) == 1;) robopg_receive(&byte, 1, first);
    }
    return 0;
}
