// Installs a plugin and runs one line, through the C library: go run main.go ../../examples/hello "/hello World"
package main

/*
#cgo CFLAGS: -I${SRCDIR}/../c/include
#cgo LDFLAGS: -lchattree_c
#include <stdlib.h>
#include <chattree.h>
*/
import "C"

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"
	"os/signal"
	"unsafe"
)

// take frees a reply, and gives its body. That of a failure is the error.
func take(reply *C.chattree_reply) ([]byte, error) {
	defer C.chattree_free(reply)
	body := C.GoBytes(unsafe.Pointer(reply.body), C.int(reply.length))
	if reply.status >= 400 {
		return nil, errors.New(string(body))
	}
	return body, nil
}

// request calls a route of the HTTP API, and cancels the call when ctx is done.
func request(ctx context.Context, host C.chattree_host, method, path string, body []byte) ([]byte, error) {
	cMethod, cPath := C.CString(method), C.CString(path)
	defer C.free(unsafe.Pointer(cMethod))
	defer C.free(unsafe.Pointer(cPath))
	call := C.chattree_send(host, cMethod, cPath, unsafe.Pointer(unsafe.SliceData(body)), C.size_t(len(body)))
	defer context.AfterFunc(ctx, func() { C.chattree_cancel(call) })()
	return take(C.chattree_wait(call, -1))
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("give a plugin's folder and a line")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	var host C.chattree_host
	if failure := C.chattree_open(nil, &host); failure != nil {
		_, err := take(failure)
		log.Fatal(err)
	}
	defer C.chattree_close(host)
	C.chattree_start(host)

	if _, err := request(ctx, host, "POST", "/v1/plugins?source="+url.QueryEscape(os.Args[1]), nil); err != nil {
		fmt.Println("it cannot be installed:", err)
		return
	}
	call, _ := json.Marshal(map[string]string{"line": os.Args[2]})
	body, err := request(ctx, host, "POST", "/v1/invoke", call)
	var output struct{ Text string }
	if err == nil {
		err = json.Unmarshal(body, &output)
	}
	if err != nil {
		fmt.Println("the call failed:", err)
		return
	}
	fmt.Println(output.Text)
}
