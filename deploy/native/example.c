/* A controller on a POSIX pseudo-terminal, with pretended motors that are always just where they are told to be.
 *
 *     cc -std=c99 -o controller *.c
 *     ./controller [ANGLE...]
 *
 * It prints the name of its port. The angles, in rad, are where the joints start.
 */
#define _XOPEN_SOURCE 700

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
    strcpy(description->model, axis < 4 ? "large" : "small");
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

/* The host's end is left open here, so that it outlives each host. */
static bool open_terminal(void) {
    struct termios settings;
    port = posix_openpt(O_RDWR | O_NOCTTY);
    if (port < 0 || grantpt(port) || unlockpt(port) || fcntl(port, F_SETFL, O_NONBLOCK)) return false;
    int hosts = open(ptsname(port), O_RDWR | O_NOCTTY);
    if (hosts < 0 || tcgetattr(hosts, &settings)) return false;
    settings.c_iflag = settings.c_oflag = settings.c_lflag = 0;
    return tcsetattr(hosts, TCSANOW, &settings) == 0;
}

int main(int count, char **arguments) {
    if (count > 1 + ROBOPG_AXES) {
        fprintf(stderr, "Usage: %s [up to %d angles]\n", arguments[0], ROBOPG_AXES);
        return 2;
    }
    for (int i = 1; i < count; i++) motors[i - 1].position = (int32_t)(atof(arguments[i]) * 1e6);
    if (!open_terminal()) {
        perror("Cannot open a pseudo-terminal");
        return 1;
    }
    puts(ptsname(port));
    fflush(stdout);
    for (;;) {
        struct pollfd input = {port, POLLIN, 0};
        uint8_t bytes[256];
        poll(&input, 1, 1);
        ssize_t size = read(port, bytes, sizeof bytes);
        if (size > 0) robopg_receive(bytes, (size_t)size, microseconds());
        robopg_advance(microseconds());
    }
}
