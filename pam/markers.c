/* Who is enrolled, read without the daemon. profile/markers.go writes these files. */
#include "module.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ENROLLED_NAME = 200, MAX_MARKER = 8192 };
/* account.LongestPause, and a day for a clock that is a little off. A pause that ends later was set on a wrong clock. */
enum { LONGEST_PAUSE = 91 * 24 * 60 * 60 };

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

static bool is_absent(const char *root, const char *name)
{
	char path[PATH_MAX];
	struct stat status;

	return join(path, root, MARKERS_PATH, name) && stat(path, &status) != 0 && errno == ENOENT;
}

static enum enforcement stricter(enum enforcement a, enum enforcement b)
{
	return a > b ? a : b;
}

/* A rule is "WORD UNTIL ...". One that makes no sense enforces. */
static enum enforcement parse_rule(const char *rule, bool changing)
{
	const char *until = strchr(rule, ' ');
	long long now = time(NULL), end = until ? strtoll(until, NULL, 10) : 0;
	bool running = now < end;

	if (strncmp(rule, "exempt ", 7) == 0)
		return EXEMPT;
	if (strncmp(rule, "observe ", 8) == 0)
		return OBSERVE;
	if (strncmp(rule, "trial ", 6) == 0 || (strncmp(rule, "grace ", 6) == 0 && running))
		return CONVERSE;
	/* The profile follows a change made in a pause only if the typing passed, so that needs the result. */
	if (strncmp(rule, "pause ", 6) == 0 && running && end <= now + LONGEST_PAUSE)
		return changing ? CONVERSE : OBSERVE;
	return ENFORCE;
}

static bool is_for_service(const char *rule, const char *service)
{
	const char *until = strchr(rule, ' '), *name = until ? strchr(until + 1, ' ') : NULL;

	return name && strcmp(name + 1, service) == 0;
}

/*
 * The first line is the account's rule, and each other is a service's. With no service, as for
 * a password change, the strictest holds. Only "no such file" means not enrolled.
 */
static enum enforcement read_marker(const char *root, const char *stem, const char *leaf, const char *service)
{
	char path[PATH_MAX], text[MAX_MARKER], *rest = text;

	if (!join(path, root, stem, leaf))
		return ENFORCE;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return errno == ENOENT ? UNENROLLED : ENFORCE;
	ssize_t size = read(fd, text, sizeof text - 1);
	close(fd);
	if (size <= 0)
		return ENFORCE;
	text[size] = '\0';

	enum enforcement found = parse_rule(strsep(&rest, "\n"), !service);
	for (const char *rule; (rule = strsep(&rest, "\n")) && *rule;) {
		if (!service)
			found = stricter(found, parse_rule(rule, true));
		else if (is_for_service(rule, service))
			return parse_rule(rule, false);
	}
	return found;
}

static enum enforcement read_by_name(const char *root, const char *name, const char *service)
{
	if (strchr(name, '/') || strlen(name) > MAX_ENROLLED_NAME)
		return UNENROLLED;
	return read_marker(root, MARKERS_PATH "/name-", name, service);
}

/*
 * The system's spelling of the name counts, since a directory server may take ALICE for
 * alice. If the user cannot be looked up, the name is tried as given and in lower case.
 */
enum enforcement find_enforcement(const char *root, const char *user, const char *service, struct account *account)
{
	char buffer[16384], uid[16];
	struct passwd storage, *known = NULL;

	if (is_absent(root, "") || is_disabled(root))
		return EXEMPT;
	getpwnam_r(user, &storage, buffer, sizeof buffer, &known);
	snprintf(account->name, sizeof account->name, "%s", known ? known->pw_name : user);
	account->uid = known ? known->pw_uid : (uid_t)-1;

	enum enforcement found = read_by_name(root, account->name, service);
	if (!known && found == UNENROLLED) {
		for (char *letter = account->name; *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		found = read_by_name(root, account->name, service);
	}
	snprintf(uid, sizeof uid, "%u", account->uid);
	found = stricter(found, read_marker(root, MARKERS_PATH "/uid-", uid, service));
	return found == UNENROLLED && (!known || !service || is_absent(root, "/auto-enroll")) ? EXEMPT : found;
}
