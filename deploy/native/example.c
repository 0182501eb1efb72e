/* A controller for a POSIX serial port, with pretended motors that are always just where they are told to be.
 *
 *     cc -std=c99 -o controller example.c robopg.c robopg_braking.c robopg_framing.c
 *     ./controller PORT [ANGLE...]
 *
 * The angles, in rad, are where the joints start.
 */
#define _POSIX_C_SOURCE 200809L

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "robopg.h"

static int port;
static robopg_state motors[ROBOPG_AXES];

void robopg_board_describe(unsigned axis, robopg_description *description) {
    description->id = (uint8_t)(axis + 1);
    description->mode = ROBOPG_JOINT;
    description->brake = true;
    description->torque_step = 4000000; /* 4 mN·m, for up to 131 N·m */
    strcpy(description->model, "pretended");
}

void robopg_board_sense(unsigned axis, robopg_state *state) {
    *state = motors[axis];
    state->temperature = 300;
    state->voltage = 2400;
}

void robopg_board_switch(unsigned axis, bool on) {
    motors[axis].on = on;
    motors[axis].velocity = motors[axis].torque = 0;
}

void robopg_board_drive(unsigned axis, const robopg_drive *drive) {
    if (!motors[axis].on || drive->brake) return;
    motors[axis].position = drive->position;
    motors[axis].velocity = drive->velocity;
    motors[axis].torque = drive->torque;
}

void robopg_board_send(const uint8_t *bytes, size_t size) {
    if (write(port, bytes, size) < 0 && errno != EAGAIN) perror("write");
}

static uint32_t microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000000u + (uint32_t)(now.tv_nsec / 1000);
}

/* It keeps the baud rate that the port has: set that with stty. */
static bool open_raw(const char *path) {
    struct termios settings;
    port = open(path, O_RDWR | O_NOCTTY | O_NONBLOCK);
    if (port < 0 || tcgetattr(port, &settings)) return false;
    settings.c_iflag = settings.c_oflag = settings.c_lflag = 0;
    settings.c_cflag = (settings.c_cflag & ~(tcflag_t)(CSIZE | PARENB | CSTOPB)) | CS8 | CREAD | CLOCAL;
    settings.c_cc[VMIN] = 1;
    return tcsetattr(port, TCSANOW, &settings) == 0;
}

int main(int count, char **arguments) {
    if (count < 2 || count > 2 + ROBOPG_AXES) {
        fprintf(stderr, "Usage: %s PORT [up to %d angles]\n", arguments[0], ROBOPG_AXES);
        return 2;
    }
    if (!open_raw(arguments[1])) {
        perror(arguments[1]);
        return 2;
    }
    for (int i = 2; i < count; i++) motors[i - 2].position = (int32_t)(atof(arguments[i]) * 1e6);
    for (;;) {
        struct pollfd input = {port, POLLIN, 0};
        uint8_t bytes[256];
        poll(&input, 1, 1);
        ssize_t size = read(port, bytes, sizeof bytes);
        /* A real controller must go on without its port, or the arm would never be stopped. */
        if (size == 0 || (size < 0 && errno != EAGAIN)) return 0;
        if (size > 0) robopg_receive(bytes, (size_t)size, microseconds());
        robopg_advance(microseconds());
    }
}
