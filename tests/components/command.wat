;; What the commands of these tests are made with. Addresses below 64 are for arguments and results,
;; and those from 8192 for what is read.
(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
(memory (export "memory") 2)

(func $buffer (param $start i32) (param $length i32) (result i32)
  (i32.store (i32.const 0) (local.get $start))
  (i32.store (i32.const 4) (local.get $length))
  (i32.const 0))

;; Writes all of it, and gives the error number.
(func $write (param $fd i32) (param $start i32) (param $length i32) (result i32) (local $errno i32)
  (loop $rest
    (local.set $errno
      (call $fd_write (local.get $fd) (call $buffer (local.get $start) (local.get $length)) (i32.const 1) (i32.const 8)))
    (if (local.get $errno) (then (return (local.get $errno))))
    (local.set $start (i32.add (local.get $start) (i32.load (i32.const 8))))
    (br_if $rest (local.tee $length (i32.sub (local.get $length) (i32.load (i32.const 8))))))
  (i32.const 0))

(func $say (param i32 i32 i32) (drop (call $write (local.get 0) (local.get 1) (local.get 2))))

;; Prints `.` for a success, and else `x`.
(func $show (param $errno i32)
  (i32.store8 (i32.const 20) (select (i32.const 0x78) (i32.const 0x2e) (local.get $errno)))
  (call $say (i32.const 1) (i32.const 20) (i32.const 1)))

;; Gives the number of bytes.
(func $read (param $fd i32) (result i32)
  (i32.store (i32.const 8) (i32.const 0))
  (drop (call $fd_read (local.get $fd) (call $buffer (i32.const 8192) (i32.const 4096)) (i32.const 1) (i32.const 8)))
  (i32.load (i32.const 8)))

(func $copy (param $fd i32) (local $length i32)
  (loop $more
    (if (local.tee $length (call $read (local.get $fd)))
      (then (call $say (i32.const 1) (i32.const 8192) (local.get $length)) (br $more)))))

;; These two work in the first folder, and follow links.
(func $open (param i32 i32) (result i32)
  (call $path_open (i32.const 3) (i32.const 1) (local.get 0) (local.get 1) (i32.const 0) (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 12)))
(func $create (param i32 i32) (result i32)
  (call $path_open (i32.const 3) (i32.const 1) (local.get 0) (local.get 1) (i32.const 1) (i64.const 66) (i64.const 0) (i32.const 0) (i32.const 12)))
(func $opened (result i32) (i32.load (i32.const 12)))

;; Each of these ends with a null character.
(func $show_arguments
  (drop (call $args_sizes_get (i32.const 24) (i32.const 28)))
  (drop (call $args_get (i32.const 4096) (i32.const 8192)))
  (call $say (i32.const 1) (i32.const 8192) (i32.load (i32.const 28))))
(func $show_variables (param $fd i32)
  (drop (call $environ_sizes_get (i32.const 24) (i32.const 28)))
  (drop (call $environ_get (i32.const 4096) (i32.const 8192)))
  (call $say (local.get $fd) (i32.const 8192) (i32.load (i32.const 28))))

(func $show_first_folder
  (drop (call $fd_prestat_get (i32.const 3) (i32.const 24)))
  (drop (call $fd_prestat_dir_name (i32.const 3) (i32.const 8192) (i32.load (i32.const 28))))
  (call $say (i32.const 1) (i32.const 8192) (i32.load (i32.const 28))))
