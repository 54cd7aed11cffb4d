/* The entry points: tell the daemon who is asking, and turn its result into PAM's. */
#include "module.h"

#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

/* The CLI checks passwords through this service. Passing it grants nothing. */
#define OWN_SERVICE "keyrhythm"
/* Holds the name of the account whose rhythm last passed on this handle. */
#define VERIFIED_DATA "keyrhythm_verified"

struct request {
	enum operation operation;
	bool by_root;
	const char *root;
	struct account account;
};

static const char *item(pam_handle_t *pamh, int type)
{
	const void *value = NULL;

	return pam_get_item(pamh, type, &value) == PAM_SUCCESS ? value : NULL;
}

static void free_data(pam_handle_t *pamh, void *data, int status)
{
	(void)pamh, (void)status;
	free(data);
}

static bool was_verified(pam_handle_t *pamh, const char *name)
{
	const void *data = NULL;

	return pam_get_data(pamh, VERIFIED_DATA, &data) == PAM_SUCCESS && data && strcmp(data, name) == 0;
}

static void remember_verified(pam_handle_t *pamh, const char *name)
{
	char *copy = name ? strdup(name) : NULL;

	if (pam_set_data(pamh, VERIFIED_DATA, copy, free_data) != PAM_SUCCESS)
		free(copy);
}

static bool send_hello(pam_handle_t *pamh, int fd, const struct request *request)
{
	bool changing = request->operation != OP_AUTHENTICATE;
	const char *tty = item(pamh, PAM_TTY);
	char input[MAX_LABEL + 1];
	struct frame frame;

	/* passwd sets no PAM_TTY. */
	if (!tty && changing && ttyname_r(STDIN_FILENO, input, sizeof input) == 0)
		tty = input;

	frame_begin(&frame, KIND_HELLO);
	frame_put_number(&frame, request->operation, 1);
	frame_put_number(&frame,
			 (has_terminal() ? FLAG_TERMINAL : 0) | (request->by_root ? FLAG_BY_ROOT : 0) |
				 (changing && was_verified(pamh, request->account.name) ? FLAG_VERIFIED : 0),
			 1);
	frame_put_number(&frame, getuid(), 4);
	frame_put_number(&frame, request->account.uid, 4);
	frame_put_string(&frame, request->account.name, MAX_LABEL);
	frame_put_string(&frame, item(pamh, PAM_SERVICE), MAX_LABEL);
	frame_put_string(&frame, tty, MAX_LABEL);
	frame_put_string(&frame, item(pamh, PAM_RHOST), MAX_LABEL);
	frame_put_string(&frame, item(pamh, PAM_RUSER), MAX_LABEL);
	/* A password is never cut short: one that is too long overflows the frame. */
	frame_put_string(&frame, item(pamh, changing ? PAM_OLDAUTHTOK : PAM_AUTHTOK), MAX_FRAME);
	frame_put_string(&frame, request->operation == OP_CHANGE ? item(pamh, PAM_AUTHTOK) : NULL, MAX_FRAME);
	return socket_send(fd, &frame);
}

static enum result ask_daemon(pam_handle_t *pamh, const struct request *request, bool wait)
{
	enum result result = RESULT_UNAVAILABLE;
	int fd = socket_open(request->root, wait);

	if (fd < 0)
		return result;
	if (send_hello(pamh, fd, request) && wait)
		result = converse(pamh, fd);
	close(fd);
	return result;
}

static int to_pam(pam_handle_t *pamh, enum result result)
{
	switch (result) {
	case RESULT_PASS:
		return PAM_SUCCESS;
	case RESULT_IGNORE:
		return PAM_IGNORE;
	case RESULT_REFUSE:
		return PAM_AUTH_ERR;
	case RESULT_ABORT:
		return PAM_ABORT;
	default:
		pam_syslog(pamh, LOG_ERR, "no answer from keyrhythmd");
		pam_error(pamh, "keyrhythm: keyrhythmd is not answering, so your typing cannot be checked. "
				"Root can restart it, or create " DISABLED_PATH " to turn the check off.");
		return PAM_AUTHINFO_UNAVAIL;
	}
}

static int consult(pam_handle_t *pamh, struct request request, int argc, const char **argv)
{
	const char *user = NULL, *service = item(pamh, PAM_SERVICE);

	request.root = "";
	for (int i = 0; i < argc; i++) {
		if (strncmp(argv[i], "root=", 5) == 0)
			request.root = argv[i] + 5;
		else
			pam_syslog(pamh, LOG_ERR, "unknown argument: %s", argv[i]);
	}
	if (service && strcmp(service, OWN_SERVICE) == 0)
		return PAM_IGNORE;
	if (pam_get_user(pamh, &user, NULL) != PAM_SUCCESS || !user)
		return PAM_USER_UNKNOWN;

	enum stance stance = find_stance(request.root, user, &request.account);
	if (stance == STANCE_NONE)
		return PAM_IGNORE;
	enum result result = ask_daemon(pamh, &request, stance != STANCE_OBSERVE);
	remember_verified(pamh, result == RESULT_PASS ? request.account.name : NULL);
	/* By the update phase the new password is written, and a failure would only mislead. */
	if (stance != STANCE_ENFORCE || request.operation == OP_CHANGE)
		return PAM_IGNORE;
	return to_pam(pamh, result);
}

int pam_sm_authenticate(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
	(void)flags;
	return consult(pamh, (struct request){ .operation = OP_AUTHENTICATE }, argc, argv);
}

int pam_sm_setcred(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
	(void)pamh, (void)flags, (void)argc, (void)argv;
	return PAM_IGNORE;
}

int pam_sm_chauthtok(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
	/* login and sshd also run as root, but there the user changes an expired password. */
	struct request request = {
		.operation = flags & PAM_PRELIM_CHECK ? OP_CHECK_CHANGE : OP_CHANGE,
		.by_root = getuid() == 0 && !(flags & PAM_CHANGE_EXPIRED_AUTHTOK),
	};

	if (request.by_root && request.operation == OP_CHECK_CHANGE)
		return PAM_IGNORE;
	return consult(pamh, request, argc, argv);
}
