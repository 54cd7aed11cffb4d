/*
 * A PAM application for the rig.
 *
 *	host FOLDER SERVICE USER WORD...
 *
 * Words are settings (tty=, rhost=, ruid=, password=, now=, fork, silent) and steps
 * (auth, setcred, passwd, expired), obeyed in order. It starts once it has read
 * a line. It prints "SAY text" and "ASK text", reads a line for each ASK, and
 * ends with "RESULT status nanoseconds-in-steps nanoseconds-in-pam_start".
 */
#define _GNU_SOURCE
#include <security/pam_appl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long waited;     /* for answers, which is the person's time */
static const char *password; /* answers the first question with no round trip, for the benchmarks */

static time_t set_time;

/* Takes the place of the C library's, for the module. */
time_t time(time_t *result)
{
	struct timespec now = { .tv_sec = set_time };

	if (!set_time)
		clock_gettime(CLOCK_REALTIME, &now);
	if (result)
		*result = now.tv_sec;
	return now.tv_sec;
}

static long long nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static char *read_line(void)
{
	char line[8192];

	return fgets(line, sizeof line, stdin) ? strndup(line, strcspn(line, "\n")) : NULL;
}

static int converse(int count, const struct pam_message **messages, struct pam_response **responses, void *data)
{
	(void)data;
	*responses = calloc(count, sizeof **responses);
	for (int i = 0; i < count; i++) {
		int asking = messages[i]->msg_style == PAM_PROMPT_ECHO_OFF;
		if (asking && password) {
			(*responses)[i].resp = strdup(password);
			password = NULL;
			continue;
		}
		long long start = nanoseconds();
		fputs(asking ? "ASK " : "SAY ", stdout);
		for (const char *c = messages[i]->msg; *c; c++)
			putchar(*c == '\n' ? '\r' : *c);
		putchar('\n');
		if (asking && !((*responses)[i].resp = read_line()))
			return PAM_CONV_ERR;
		waited += asking ? nanoseconds() - start : 0;
	}
	return PAM_SUCCESS;
}

static int step(pam_handle_t *pamh, const char *name, int flags)
{
	if (strcmp(name, "auth") == 0)
		return pam_authenticate(pamh, flags);
	if (strcmp(name, "setcred") == 0)
		return pam_setcred(pamh, flags | PAM_ESTABLISH_CRED);
	return pam_chauthtok(pamh, flags | (strcmp(name, "expired") == 0 ? PAM_CHANGE_EXPIRED_AUTHTOK : 0));
}

int main(int argc, char **argv)
{
	struct pam_conv conversation = { converse, NULL };
	pam_handle_t *pamh = NULL;
	long long took = 0;
	int flags = 0;

	setlinebuf(stdout);
	free(read_line());
	long long loading = nanoseconds();
	int status = pam_start_confdir(argv[2], argv[3], &conversation, argv[1], &pamh);
	loading = nanoseconds() - loading;

	for (int i = 4; i < argc && status == PAM_SUCCESS; i++) {
		char *value = argv[i], *name = strsep(&value, "=");
		if (strcmp(name, "tty") == 0) {
			status = pam_set_item(pamh, PAM_TTY, value);
		} else if (strcmp(name, "rhost") == 0) {
			status = pam_set_item(pamh, PAM_RHOST, value);
		} else if (strcmp(name, "ruid") == 0) {
			status = setreuid(atoi(value), 0) == 0 ? PAM_SUCCESS : PAM_SYSTEM_ERR;
		} else if (strcmp(name, "password") == 0) {
			password = value;
		} else if (strcmp(name, "now") == 0) {
			set_time = atoll(value);
		} else if (strcmp(name, "silent") == 0) {
			flags = PAM_SILENT;
		} else if (strcmp(name, "fork") == 0) {
			if (fork() != 0)
				return wait(NULL) < 0;
		} else {
			long long start = nanoseconds();
			status = step(pamh, name, flags);
			took += nanoseconds() - start;
		}
	}
	printf("RESULT %d %lld %lld\n", status, took - waited, loading);
	return pam_end(pamh, status);
}
