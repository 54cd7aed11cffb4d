/*
 * Stands in for pam_unix, which can read only the machine's own /etc/shadow.
 *
 *	password.so FOLDER [neutral]
 *
 * A user's password is the file of that name in FOLDER. With "neutral" a right
 * password gives PAM_IGNORE, so that the stack's result is the next module's.
 */
#include <limits.h>
#include <pwd.h>
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static FILE *open_password(pam_handle_t *pamh, const char *folder, const char *mode)
{
	char path[PATH_MAX];
	const char *user = NULL;

	if (pam_get_user(pamh, &user, NULL) != PAM_SUCCESS)
		return NULL;
	struct passwd *account = getpwnam(user);
	snprintf(path, sizeof path, "%s/%s", folder, account ? account->pw_name : user);
	return fopen(path, mode);
}

static int check(pam_handle_t *pamh, const char *folder, int item)
{
	char stored[8192] = "";
	const char *given = NULL;
	FILE *file = open_password(pamh, folder, "r");

	if (!file)
		return PAM_USER_UNKNOWN;
	stored[fread(stored, 1, sizeof stored - 1, file)] = '\0';
	fclose(file);
	return pam_get_authtok(pamh, item, &given, NULL) == PAM_SUCCESS && strcmp(given, stored) == 0 ? PAM_SUCCESS : PAM_AUTH_ERR;
}

int pam_sm_authenticate(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
	(void)flags;
	int status = check(pamh, argv[0], PAM_AUTHTOK);
	return status == PAM_SUCCESS && argc > 1 ? PAM_IGNORE : status;
}

int pam_sm_setcred(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
	(void)pamh, (void)flags, (void)argv;
	return argc > 1 ? PAM_IGNORE : PAM_SUCCESS;
}

int pam_sm_chauthtok(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
	const char *fresh = NULL;

	(void)argc;
	if (flags & PAM_PRELIM_CHECK)
		return getuid() == 0 && !(flags & PAM_CHANGE_EXPIRED_AUTHTOK) ? PAM_SUCCESS : check(pamh, argv[0], PAM_OLDAUTHTOK);
	if (pam_get_authtok(pamh, PAM_AUTHTOK, &fresh, NULL) != PAM_SUCCESS)
		return PAM_AUTHTOK_ERR;
	FILE *file = open_password(pamh, argv[0], "w");
	return file && fputs(fresh, file) >= 0 && fclose(file) == 0 ? PAM_SUCCESS : PAM_AUTHTOK_ERR;
}
