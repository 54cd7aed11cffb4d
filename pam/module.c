/* The entry points: tell the daemon who is asking, and turn its result into PAM's. */
#include "module.h"

#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

/* The CLI checks passwords through this service. Passing it grants nothing. */
#define OWN_SERVICE "keyrhythm"

/* What one line of a stack leaves on the handle for another. */
#define VERIFIED_DATA "keyrhythm_verified"       /* the account whose typing last passed */
#define HANDED_OVER_DATA "keyrhythm_handed_over" /* the account that the next factor is to vouch for */
#define PASSWORD_DATA "keyrhythm_password"       /* its password, since a factor may replace PAM_AUTHTOK */
#define REACHED_DATA "keyrhythm_reached"         /* set if a password change has come to a line that is not early */

/* How long the daemon has for each reply. A password change gets twice that, since it derives two keys. */
enum { REPLY_MICROSECONDS = 2500000 };

struct request {
	enum operation operation;
	enum flag flags;
	bool early;
	const char *root;
	const char *password, *new_password;
	struct account account;
};

static const char *item(pam_handle_t *pamh, int type)
{
	const void *value = NULL;

	return pam_get_item(pamh, type, &value) == PAM_SUCCESS ? value : NULL;
}

static void wipe_data(pam_handle_t *pamh, void *data, int status)
{
	(void)pamh, (void)status;
	if (data)
		explicit_bzero(data, strlen(data));
	free(data);
}

static const char *recall(pam_handle_t *pamh, const char *key)
{
	const void *data = NULL;

	return pam_get_data(pamh, key, &data) == PAM_SUCCESS ? data : NULL;
}

static bool recalls(pam_handle_t *pamh, const char *key, const char *name)
{
	return recall(pamh, key) && strcmp(recall(pamh, key), name) == 0;
}

/* NULL forgets. */
static void remember(pam_handle_t *pamh, const char *key, const char *text)
{
	char *copy = text ? strdup(text) : NULL;

	if (pam_set_data(pamh, key, copy, wipe_data) != PAM_SUCCESS)
		wipe_data(pamh, copy, 0);
}

static bool is_change(const struct request *request)
{
	return request->operation == OP_CHECK_CHANGE || request->operation == OP_CHANGE;
}

static bool send_hello(pam_handle_t *pamh, int fd, const struct request *request)
{
	bool verified = is_change(request) && recalls(pamh, VERIFIED_DATA, request->account.name);
	const char *tty = item(pamh, PAM_TTY);
	char input[MAX_LABEL + 1];
	struct frame frame;

	/* passwd sets no PAM_TTY. */
	if (!tty && is_change(request) && ttyname_r(STDIN_FILENO, input, sizeof input) == 0)
		tty = input;

	frame_begin(&frame, KIND_HELLO);
	frame_put_number(&frame, request->operation, 1);
	frame_put_number(&frame, request->flags | FLAG_WAITS | (has_terminal() ? FLAG_TERMINAL : 0) | (verified ? FLAG_VERIFIED : 0), 1);
	frame_put_number(&frame, getuid(), 4);
	frame_put_number(&frame, request->account.uid, 4);
	frame_put_string(&frame, request->account.name, MAX_LABEL);
	frame_put_string(&frame, item(pamh, PAM_SERVICE), MAX_LABEL);
	frame_put_string(&frame, tty, MAX_LABEL);
	frame_put_string(&frame, item(pamh, PAM_RHOST), MAX_LABEL);
	frame_put_string(&frame, item(pamh, PAM_RUSER), MAX_LABEL);
	/* A password that is cut short here is far too long to have its typing checked anyway. */
	frame_put_string(&frame, request->password, MAX_PASSWORD);
	frame_put_string(&frame, request->new_password, MAX_PASSWORD);
	return socket_send(fd, &frame);
}

static enum result ask_daemon(pam_handle_t *pamh, const struct request *request, bool wait)
{
	enum result result = RESULT_UNAVAILABLE;
	int fd = socket_open(request->root, wait);

	if (fd < 0)
		return result;
	if (send_hello(pamh, fd, request) && wait)
		result = converse(pamh, fd, request->operation == OP_CHANGE ? 2 * REPLY_MICROSECONDS : REPLY_MICROSECONDS);
	close(fd);
	return result;
}

/*
 * No failure is PAM_AUTHINFO_UNAVAIL, after which greeters turn their password
 * box off, or PAM_ABORT, for which sudo prints an error of its own.
 */
static int to_pam(pam_handle_t *pamh, enum result result)
{
	switch (result) {
	case RESULT_PASS:
		return PAM_SUCCESS;
	case RESULT_IGNORE:
		return PAM_IGNORE;
	case RESULT_HAND_OVER:
		return PAM_CRED_INSUFFICIENT;
	case RESULT_REFUSE:
		return PAM_AUTH_ERR;
	default:
		pam_syslog(pamh, LOG_ERR, "no answer from keyrhythmd");
		pam_error(pamh, "keyrhythm: keyrhythmd is not answering, so your typing cannot be checked. Try again.\n"
				"Root can restart it, or create " DISABLED_PATH " to turn the check off.");
		return PAM_AUTH_ERR;
	}
}

static void read_arguments(pam_handle_t *pamh, struct request *request, int argc, const char **argv)
{
	bool authenticating = request->operation == OP_AUTHENTICATE;

	request->root = "";
	for (int i = 0; i < argc; i++) {
		if (strncmp(argv[i], "root=", 5) == 0)
			request->root = argv[i] + 5;
		else if (authenticating && strcmp(argv[i], "fallback") == 0)
			request->flags |= FLAG_FALLBACK;
		else if (authenticating && strcmp(argv[i], "factor_passed") == 0)
			request->operation = OP_FACTOR_PASSED;
		else if (!authenticating && strcmp(argv[i], "early") == 0)
			request->early = true;
		else
			pam_syslog(pamh, LOG_ERR, "unknown argument: %s", argv[i]);
	}
}

static int consult(pam_handle_t *pamh, struct request *request)
{
	const char *user = NULL, *service = item(pamh, PAM_SERVICE);

	if (!service || strcmp(service, OWN_SERVICE) == 0)
		return service ? PAM_IGNORE : PAM_SYSTEM_ERR;
	if (pam_get_user(pamh, &user, NULL) != PAM_SUCCESS || !user)
		return PAM_USER_UNKNOWN;

	enum enforcement enforcement = find_enforcement(request->root, user, is_change(request) ? NULL : service, &request->account);
	if (enforcement == EXEMPT)
		return PAM_IGNORE;
	if (request->operation == OP_FACTOR_PASSED && !recalls(pamh, HANDED_OVER_DATA, request->account.name))
		return PAM_IGNORE;
	if (enforcement == UNENROLLED) /* the daemon has only to see who logged in */
		request->password = NULL;
	/* pam_systemd_home asks for the current password only as it writes the new one, and takes this one instead. */
	if (request->operation == OP_CHECK_CHANGE && !request->password) {
		request->flags |= FLAG_UNCHECKED;
		if (pam_get_authtok(pamh, PAM_OLDAUTHTOK, &request->password, NULL) != PAM_SUCCESS)
			return enforcement == ENFORCE ? PAM_AUTH_ERR : PAM_IGNORE;
	}

	enum result result = ask_daemon(pamh, request, enforcement >= CONVERSE);
	remember(pamh, VERIFIED_DATA, result == RESULT_PASS ? request->account.name : NULL);
	/* A change that has been allowed stands, whether or not the profile can follow it. */
	if (enforcement != ENFORCE || request->operation == OP_CHANGE)
		return PAM_IGNORE;
	/* The factor has passed, whether or not that could be recorded. */
	if (request->operation == OP_FACTOR_PASSED && result == RESULT_UNAVAILABLE)
		return PAM_IGNORE;
	return to_pam(pamh, result);
}

int pam_sm_authenticate(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
	struct request request = { .operation = OP_AUTHENTICATE };

	(void)flags;
	read_arguments(pamh, &request, argc, argv);
	request.password = request.operation == OP_FACTOR_PASSED ? recall(pamh, PASSWORD_DATA) : item(pamh, PAM_AUTHTOK);
	int status = consult(pamh, &request);
	bool handed_over = status == PAM_CRED_INSUFFICIENT;
	remember(pamh, HANDED_OVER_DATA, handed_over ? request.account.name : NULL);
	remember(pamh, PASSWORD_DATA, handed_over ? request.password : NULL);
	return status;
}

int pam_sm_setcred(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
	(void)pamh, (void)flags, (void)argc, (void)argv;
	return PAM_IGNORE;
}

/*
 * libpam runs the stack twice. A plain line comes after the password module: it checks the typing
 * in the preliminary phase, and has the profile follow in the update phase. A "sufficient" module,
 * such as pam_sss, ends the stack before that line. An early line goes ahead of such a module, and
 * does both in the update phase, when the current password has been checked and nothing is written yet.
 */
int pam_sm_chauthtok(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
	struct request request = { .operation = OP_CHECK_CHANGE, .password = item(pamh, PAM_OLDAUTHTOK) };
	bool preliminary = flags & PAM_PRELIM_CHECK;

	read_arguments(pamh, &request, argc, argv);
	if (preliminary)
		remember(pamh, REACHED_DATA, request.early ? NULL : "");
	if (request.early && (preliminary || recall(pamh, REACHED_DATA)))
		return PAM_IGNORE;

	/* login and sshd also run as root, but there the user changes an expired password. */
	if (getuid() == 0 && !(flags & PAM_CHANGE_EXPIRED_AUTHTOK)) {
		request.flags |= FLAG_BY_ROOT;
	} else if (preliminary || request.early) {
		int status = consult(pamh, &request);
		if (preliminary || (status != PAM_SUCCESS && status != PAM_IGNORE))
			return status;
	}
	if (preliminary)
		return PAM_IGNORE;
	request.operation = OP_CHANGE;
	request.new_password = item(pamh, PAM_AUTHTOK);
	return consult(pamh, &request);
}
