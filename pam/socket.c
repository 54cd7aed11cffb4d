/* The one connection to the daemon. Nothing here waits without a deadline. */
#include "module.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { SEND_MICROSECONDS = 400000 };

int socket_open(const char *root, bool wait)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct timeval limit = { .tv_usec = SEND_MICROSECONDS };
	int size = snprintf(address.sun_path, sizeof address.sun_path, "%s%s", root, SOCKET_PATH);

	if (size < 0 || (size_t)size >= sizeof address.sun_path)
		return -1;
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (wait ? 0 : SOCK_NONBLOCK), 0);
	if (fd < 0)
		return -1;
	/* On a Unix socket the send timeout also bounds connect. */
	if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) != 0 ||
	    TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof address)) != 0) {
		close(fd);
		return -1;
	}
	return fd;
}

/* Sends the frame and wipes it. Frames are far smaller than the socket's buffer. */
bool socket_send(int fd, struct frame *frame)
{
	bool sent = frame_end(frame) &&
		    TEMP_FAILURE_RETRY(send(fd, frame->bytes, frame->size, MSG_NOSIGNAL)) == (ssize_t)frame->size;

	explicit_bzero(frame, sizeof *frame);
	return sent;
}

static bool receive_all(int fd, uint8_t *bytes, size_t size, int64_t deadline)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };

	while (size > 0) {
		int64_t left = deadline - microseconds();
		if (left <= 0 || (poll(&readable, 1, (int)(left / 1000) + 1) < 0 && errno != EINTR))
			return false;
		ssize_t got = recv(fd, bytes, size, MSG_DONTWAIT);
		if (got < 0 && (errno == EAGAIN || errno == EINTR))
			continue;
		if (got <= 0)
			return false;
		bytes += got;
		size -= (size_t)got;
	}
	return true;
}

bool socket_receive(int fd, int64_t timeout, struct reply *reply)
{
	int64_t deadline = microseconds() + timeout;
	struct frame frame;
	uint8_t *body = frame.bytes + LENGTH_SIZE;

	if (!receive_all(fd, frame.bytes, LENGTH_SIZE, deadline))
		return false;
	uint32_t length = frame_length(&frame);
	return length <= MAX_FRAME && receive_all(fd, body, length, deadline) && parse_reply(body, length, reply);
}
