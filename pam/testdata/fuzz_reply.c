/* libFuzzer's way into the reply parser. */
#include <assert.h>
#include <string.h>

#include "../wire.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct reply reply;

	if (!parse_reply(bytes, size, &reply))
		return 0;
	assert((reply.kind >= KIND_INFO && reply.kind <= KIND_DONE) || reply.kind == KIND_BUSY);
	assert(strlen(reply.text) <= MAX_TEXT && !strchr(reply.text, '\033'));
	assert(reply.kind != KIND_TIME || reply.timeout > 0);
	if (reply.result == RESULT_PASS)
		assert(size == 3 && memcmp(bytes, "\1\7\1", 3) == 0);
	return 0;
}
