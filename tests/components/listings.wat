;; `hold` asks ten times for a listing of its first folder, and says how many it got. It drops each only if told to.
(component
  (import "wasi:filesystem/types@0.2.0" (instance $types
    (export "descriptor" (type $descriptor (sub resource)))
    (export "directory-entry-stream" (type $listing (sub resource)))
    (type $codes (enum
      "access" "would-block" "already" "bad-descriptor" "busy" "deadlock" "quota" "exist" "file-too-large"
      "illegal-byte-sequence" "in-progress" "interrupted" "invalid" "io" "is-directory" "loop"
      "too-many-links" "message-size" "name-too-long" "no-device" "no-entry" "no-lock" "insufficient-memory"
      "insufficient-space" "not-directory" "not-empty" "not-recoverable" "unsupported" "no-tty"
      "no-such-device" "overflow" "not-permitted" "pipe" "read-only" "invalid-seek" "text-file-busy"
      "cross-device"))
    (export "error-code" (type $code (eq $codes)))
    (export "[method]descriptor.read-directory"
      (func (param "self" (borrow $descriptor)) (result (result (own $listing) (error $code)))))))
  (alias export $types "descriptor" (type $descriptor))
  (alias export $types "directory-entry-stream" (type $listing))
  (import "wasi:filesystem/preopens@0.2.0" (instance $preopens
    (export "descriptor" (type $folder (eq $descriptor)))
    (export "get-directories" (func (result (list (tuple (own $folder) string)))))))

  (core module $heap
    (memory (export "memory") 1)
    (global $next (mut i32) (i32.const 0))
    (func (export "realloc") (param i32 i32 i32 i32) (result i32)
      (global.set $next (i32.add (global.get $next) (i32.const 4096)))
      (global.get $next)))
  (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (core func $folders (canon lower (func $preopens "get-directories") (memory $memory) (realloc (core func $heap "realloc"))))
  (core func $list (canon lower (func $types "[method]descriptor.read-directory") (memory $memory)))
  (core func $drop (canon resource.drop $listing))

  (core module $main
    (import "host" "memory" (memory 1))
    (import "host" "folders" (func $folders (param i32)))
    (import "host" "list" (func $list (param i32 i32)))
    (import "host" "drop" (func $drop (param i32)))
    (func (export "hold") (param $drops i32) (result i32) (local $count i32)
      (call $folders (i32.const 0))
      (loop $again
        (call $list (i32.load (i32.load (i32.const 0))) (i32.const 8))
        (if (i32.load8_u (i32.const 8)) (then (return (local.get $count))))
        (if (local.get $drops) (then (call $drop (i32.load (i32.const 12)))))
        (br_if $again (i32.lt_u (local.tee $count (i32.add (local.get $count) (i32.const 1))) (i32.const 10))))
      (local.get $count)))
  (core instance $main (instantiate $main (with "host" (instance
    (export "memory" (memory $memory)) (export "folders" (func $folders)) (export "list" (func $list)) (export "drop" (func $drop))))))
  (func (export "hold") (param "drops" bool) (result u32) (canon lift (core func $main "hold"))))
