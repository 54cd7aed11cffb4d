#include "wire.h"

#include <string.h>

void frame_begin(struct frame *frame, enum kind kind)
{
	frame->size = LENGTH_SIZE;
	frame->overflow = false;
	frame_put_number(frame, WIRE_VERSION, 1);
	frame_put_number(frame, kind, 1);
}

void frame_put(struct frame *frame, const void *bytes, size_t size)
{
	if (size > sizeof frame->bytes - frame->size) {
		frame->overflow = true;
		return;
	}
	memcpy(frame->bytes + frame->size, bytes, size);
	frame->size += size;
}

void frame_put_number(struct frame *frame, uint32_t value, size_t width)
{
	while (width-- > 0) {
		uint8_t byte = (uint8_t)(value >> (8 * width));
		frame_put(frame, &byte, 1);
	}
}

/* NULL is sent as the empty string. */
void frame_put_string(struct frame *frame, const char *text, size_t most)
{
	size_t size = text ? strnlen(text, most) : 0;

	frame_put_number(frame, (uint32_t)size, 2);
	if (size > 0)
		frame_put(frame, text, size);
}

/* Fills in the length, and reports whether everything fitted. */
bool frame_end(struct frame *frame)
{
	size_t size = frame->size;

	frame->size = 0;
	frame_put_number(frame, (uint32_t)(size - LENGTH_SIZE), LENGTH_SIZE);
	frame->size = size;
	return !frame->overflow;
}

uint32_t frame_length(const struct frame *frame)
{
	uint32_t length = 0;

	for (size_t i = 0; i < LENGTH_SIZE; i++)
		length = length << 8 | frame->bytes[i];
	return length;
}

static bool parse_text(const uint8_t *bytes, size_t size, struct reply *reply)
{
	if (size > MAX_TEXT)
		return false;
	/* The text is bound for a terminal, so newline is its only control character. */
	for (size_t i = 0; i < size; i++)
		if ((bytes[i] < ' ' && bytes[i] != '\n') || bytes[i] == 0x7f)
			return false;
	memcpy(reply->text, bytes, size);
	return true;
}

/* Parses what follows a frame's length. */
bool parse_reply(const uint8_t *bytes, size_t size, struct reply *reply)
{
	memset(reply, 0, sizeof *reply);
	if (size < 3 || bytes[0] != WIRE_VERSION)
		return false;
	reply->kind = bytes[1];
	switch (bytes[1]) {
	case KIND_INFO:
	case KIND_WARN:
	case KIND_ASK:
		return parse_text(bytes + 2, size - 2, reply);
	case KIND_TIME:
		reply->timeout = bytes[2];
		return reply->timeout > 0 && parse_text(bytes + 3, size - 3, reply);
	case KIND_BUSY:
		return size == 3;
	case KIND_DONE:
		reply->result = bytes[2];
		return size == 3 && bytes[2] >= RESULT_PASS && bytes[2] <= RESULT_HAND_OVER;
	default:
		return false;
	}
}
