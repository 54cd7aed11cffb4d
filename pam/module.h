#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <sys/types.h>
#include <time.h>

#include "wire.h"

#define DISABLED_PATH "/etc/keyrhythm/disabled"
#define MARKERS_PATH "/var/lib/keyrhythm/markers"
#define SOCKET_PATH "/run/keyrhythm/socket"

/* What the module does for an account, from least to most. */
enum stance {
	STANCE_NONE,    /* not enrolled */
	STANCE_OBSERVE, /* tell the daemon, and do not wait */
	STANCE_TRIAL,   /* converse, but never refuse */
	STANCE_ENFORCE,
};

struct account {
	char name[MAX_LABEL + 1];
	uid_t uid;
};

/* markers.c */
enum stance find_stance(const char *root, const char *user, struct account *account);

/* socket.c */
int socket_open(const char *root, bool wait);
bool socket_send(int fd, struct frame *frame);
bool socket_receive(int fd, struct reply *reply);

/* converse.c */
enum result converse(pam_handle_t *pamh, int fd);

/* terminal.c */
bool has_terminal(void);
bool time_line(const char *prompt, unsigned patience, struct frame *answer);

static inline int64_t microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
