//go:build linux && cgo

// Package libpam checks a password through the system's PAM library.
package libpam

/*
#cgo CFLAGS: -Wall -Wextra -Werror -Wno-unused-parameter
#cgo LDFLAGS: -lpam
#include <security/pam_appl.h>
#include <stdint.h>
#include <stdlib.h>

int goConverse(int count, struct pam_message **messages, struct pam_response **responses, uintptr_t handle);

static inline int converse(int count, const struct pam_message **messages, struct pam_response **responses, void *handle)
{
	return goConverse(count, (struct pam_message **)messages, responses, (uintptr_t)handle);
}

static inline int authenticate(const char *folder, const char *service, const char *user, uintptr_t handle)
{
	struct pam_conv conversation = { converse, (void *)handle };
	pam_handle_t *pamh = NULL;
	int status = pam_start_confdir(service, user, &conversation, *folder ? folder : NULL, &pamh);

	if (status == PAM_SUCCESS) {
		status = pam_authenticate(pamh, PAM_DISALLOW_NULL_AUTHTOK);
		pam_end(pamh, status);
	}
	return status;
}
*/
import "C"

import (
	"errors"
	"runtime/cgo"
	"unsafe"
)

// Authenticate runs a service's auth stack. An empty folder means the system's own.
func Authenticate(folder, service, user string, conversation Conversation) error {
	handle := cgo.NewHandle(conversation)
	defer handle.Delete()
	names := []*C.char{C.CString(folder), C.CString(service), C.CString(user)}
	for _, name := range names {
		defer C.free(unsafe.Pointer(name))
	}
	if status := C.authenticate(names[0], names[1], names[2], C.uintptr_t(handle)); status != C.PAM_SUCCESS {
		return errors.New(C.GoString(C.pam_strerror(nil, status)))
	}
	return nil
}

//export goConverse
func goConverse(count C.int, messages **C.struct_pam_message, responses **C.struct_pam_response, handle C.uintptr_t) C.int {
	conversation, _ := cgo.Handle(handle).Value().(Conversation)
	answers := make([][]byte, count)
	for i, message := range unsafe.Slice(messages, count) {
		var err error
		switch text := C.GoString(message.msg); message.msg_style {
		case C.PAM_PROMPT_ECHO_OFF, C.PAM_PROMPT_ECHO_ON:
			answers[i], err = conversation.Ask(text, message.msg_style == C.PAM_PROMPT_ECHO_OFF)
		default:
			conversation.Show(text)
		}
		if err != nil {
			return C.PAM_CONV_ERR
		}
	}
	// libpam frees the responses.
	*responses = (*C.struct_pam_response)(C.calloc(C.size_t(count), C.sizeof_struct_pam_response))
	if *responses == nil {
		return C.PAM_BUF_ERR
	}
	for i, answer := range answers {
		terminated := make([]byte, len(answer)+1)
		copy(terminated, answer)
		unsafe.Slice(*responses, count)[i].resp = (*C.char)(C.CBytes(terminated))
		clear(terminated)
	}
	return C.PAM_SUCCESS
}
