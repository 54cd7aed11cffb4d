/* The module's half of the protocol that internal/wire describes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WIRE_VERSION = 1, LENGTH_SIZE = 4, MAX_FRAME = 4096, MAX_TEXT = 511, MAX_LABEL = 255, MAX_PASSWORD = 1024 };

enum kind { KIND_HELLO = 1, KIND_ANSWER, KIND_INFO, KIND_WARN, KIND_ASK, KIND_TIME, KIND_DONE, KIND_BUSY = 11 };
enum operation { OP_AUTHENTICATE = 1, OP_CHECK_CHANGE, OP_CHANGE, OP_FACTOR_PASSED = 5 };
enum flag { FLAG_TERMINAL = 1, FLAG_VERIFIED = 2, FLAG_BY_ROOT = 4, FLAG_UNCHECKED = 8, FLAG_FALLBACK = 16, FLAG_WAITS = 32 };
enum status { STATUS_ANSWERED, STATUS_UNANSWERED };
enum result { RESULT_PASS = 1, RESULT_IGNORE, RESULT_REFUSE, RESULT_UNAVAILABLE, RESULT_HAND_OVER };

/* A frame being written or read. Overflow is sticky, so callers check it once. */
struct frame {
	uint8_t bytes[LENGTH_SIZE + MAX_FRAME];
	size_t size;
	bool overflow;
};

struct reply {
	enum kind kind;
	enum result result;
	unsigned timeout; /* seconds */
	char text[MAX_TEXT + 1];
};

void frame_begin(struct frame *frame, enum kind kind);
void frame_put(struct frame *frame, const void *bytes, size_t size);
void frame_put_number(struct frame *frame, uint32_t value, size_t width);
void frame_put_string(struct frame *frame, const char *text, size_t most);
bool frame_end(struct frame *frame);
uint32_t frame_length(const struct frame *frame);
bool parse_reply(const uint8_t *bytes, size_t size, struct reply *reply);
