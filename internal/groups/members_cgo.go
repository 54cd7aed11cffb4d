//go:build cgo && linux

package groups

// #include <grp.h>
// #include <pwd.h>
// #include <stdlib.h>
import "C"

import (
	"slices"
	"sync"
	"unsafe"
)

// listing guards the C library's static buffers.
var listing sync.Mutex

// members asks the C library, since os/user lists neither a group's members nor all users.
func members(groups []string) (users []string, err error) {
	listing.Lock()
	defer listing.Unlock()
	var ids []C.gid_t
	for _, name := range groups {
		cName := C.CString(name)
		group := C.getgrnam(cName)
		C.free(unsafe.Pointer(cName))
		if group == nil {
			continue
		}
		ids = append(ids, group.gr_gid)
		for member := group.gr_mem; *member != nil; member = (**C.char)(unsafe.Add(unsafe.Pointer(member), unsafe.Sizeof(*member))) {
			users = append(users, C.GoString(*member))
		}
	}
	if len(ids) > 0 { // a group does not list those whose primary group it is
		C.setpwent()
		defer C.endpwent()
		for user := C.getpwent(); user != nil; user = C.getpwent() {
			if slices.Contains(ids, user.pw_gid) {
				users = append(users, C.GoString(user.pw_name))
			}
		}
	}
	slices.Sort(users)
	return slices.Compact(users), nil
}
