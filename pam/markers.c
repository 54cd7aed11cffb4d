/* Who is enrolled, read without the daemon. profile/markers.go writes these files. */
#include "module.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ENROLLED_NAME = 200 };

static bool join(char path[PATH_MAX], const char *root, const char *stem, const char *leaf)
{
	int size = snprintf(path, PATH_MAX, "%s%s%s", root, stem, leaf);

	return size > 0 && size < PATH_MAX;
}

static bool is_disabled(const char *root)
{
	char path[PATH_MAX];
	struct stat status;

	return join(path, root, DISABLED_PATH, "") && lstat(path, &status) == 0 && status.st_uid == 0;
}

static bool nobody_is_enrolled(const char *root)
{
	char path[PATH_MAX];
	struct stat status;

	return join(path, root, MARKERS_PATH, "") && stat(path, &status) != 0 && errno == ENOENT;
}

/* Only "no such file" means not enrolled. Whatever cannot be read is enforced. */
static enum stance read_marker(const char *root, const char *stem, const char *leaf)
{
	char path[PATH_MAX], text[32] = "";

	if (!join(path, root, stem, leaf))
		return STANCE_ENFORCE;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return errno == ENOENT ? STANCE_NONE : STANCE_ENFORCE;
	ssize_t size = read(fd, text, sizeof text - 1);
	close(fd);

	if (size <= 0)
		return STANCE_ENFORCE;
	if (strncmp(text, "observe ", 8) == 0)
		return STANCE_OBSERVE;
	if (strncmp(text, "trial ", 6) == 0)
		return STANCE_TRIAL;
	if (strncmp(text, "pause ", 6) == 0 && time(NULL) < strtoll(text + 6, NULL, 10))
		return STANCE_OBSERVE;
	return STANCE_ENFORCE;
}

/*
 * The system's spelling of the name counts, since a directory server may take
 * ALICE for alice. A user it has never heard of keeps the name as given.
 */
static bool look_up(const char *user, struct account *account)
{
	char buffer[16384];
	struct passwd storage, *found = NULL;
	int error = getpwnam_r(user, &storage, buffer, sizeof buffer, &found);

	snprintf(account->name, sizeof account->name, "%s", found ? found->pw_name : user);
	account->uid = found ? found->pw_uid : (uid_t)-1;
	return error == 0 || error == ENOENT || error == ESRCH;
}

enum stance find_stance(const char *root, const char *user, struct account *account)
{
	enum stance by_name = STANCE_NONE;
	char uid[16];

	if (nobody_is_enrolled(root) || is_disabled(root))
		return STANCE_NONE;
	if (!look_up(user, account))
		return STANCE_ENFORCE;

	if (!strchr(account->name, '/') && strlen(account->name) <= MAX_ENROLLED_NAME)
		by_name = read_marker(root, MARKERS_PATH "/name-", account->name);
	snprintf(uid, sizeof uid, "%u", account->uid);
	enum stance by_uid = read_marker(root, MARKERS_PATH "/uid-", uid);
	return by_name > by_uid ? by_name : by_uid;
}
