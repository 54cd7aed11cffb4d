/* Does as the daemon says until it gives a result. */
#include "module.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = 128 };

static bool ask(pam_handle_t *pamh, const char *question, struct frame *answer)
{
	char *text = NULL;
	bool answered = pam_prompt(pamh, PAM_PROMPT_ECHO_OFF, &text, "%s", question) == PAM_SUCCESS && text;

	if (answered)
		frame_put(answer, text, strlen(text));
	if (text)
		explicit_bzero(text, strlen(text));
	free(text);
	return answered;
}

/* If the daemon has stopped waiting, what it sent before it left is still there to read. */
static void answer(pam_handle_t *pamh, int fd, const struct reply *question)
{
	struct frame frame;

	frame_begin(&frame, KIND_ANSWER);
	frame_put_number(&frame, STATUS_ANSWERED, 1);
	bool answered = question->kind == KIND_ASK ? ask(pamh, question->text, &frame)
						   : time_line(question->text, question->timeout, &frame);
	if (!answered || frame.overflow) {
		frame_begin(&frame, KIND_ANSWER);
		frame_put_number(&frame, STATUS_UNANSWERED, 1);
	}
	socket_send(fd, &frame);
}

/* Messages are shown despite PAM_SILENT: sudo sets it, and a refusal must say why. */
enum result converse(pam_handle_t *pamh, int fd, int64_t timeout)
{
	struct reply reply;

	for (int step = 0; step < MAX_STEPS && socket_receive(fd, timeout, &reply); step++) {
		if (reply.kind == KIND_DONE)
			return reply.result;
		if (reply.kind == KIND_INFO)
			pam_info(pamh, "%s", reply.text);
		else if (reply.kind == KIND_WARN)
			pam_error(pamh, "%s", reply.text);
		else if (reply.kind != KIND_BUSY)
			answer(pamh, fd, &reply);
	}
	return RESULT_UNAVAILABLE;
}
