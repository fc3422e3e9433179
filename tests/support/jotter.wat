;; An ABI v1 module with the habits of Chattree's own plugins. Its bare command gives a card whose
;; button sends the bare command again. Any other text is "saved", whatever the host replies.
(module
  (import "chattree" "host_call" (func $host_call (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1)
  (data (i32.const 2048)
    "{\"type\":\"ui\",\"displayText\":\"Jotter\",\"ui\":{\"elements\":[{\"type\":\"button_row\",\"buttons\":"
    "[{\"label\":\"Refresh\",\"action\":\"command\",\"value\":\"/jot\"}]}]}}\00")
  (data (i32.const 3072) "Saved\00")
  (data (i32.const 4096)
    "{\"api\":\"database\",\"operation\":\"execute\",\"payload\":{\"sql\":\"CREATE TABLE IF NOT EXISTS jots(text)\"}}\00")

  (func $length (param $at i32) (result i32) (local $length i32)
    (loop $next
      (if (i32.load8_u (i32.add (local.get $at) (local.get $length)))
        (then (local.set $length (i32.add (local.get $length) (i32.const 1))) (br $next))))
    (local.get $length))

  (func $answer (param $at i32) (result i32)
    (memory.copy (i32.const 1024) (local.get $at) (call $length (local.get $at)))
    (call $length (local.get $at)))

  (func (export "run") (param $at i32) (param $length i32) (result i32)
    ;; `i32.and` evaluates both sides, so the last byte is read even where there is none.
    (loop $trim
      (if (i32.and
            (i32.ne (local.get $length) (i32.const 0))
            (i32.le_u
              (i32.load8_u (i32.sub (i32.add (local.get $at) (local.get $length)) (i32.const 1)))
              (i32.const 32)))
        (then (local.set $length (i32.sub (local.get $length) (i32.const 1))) (br $trim))))
    (if (i32.eqz (local.get $length)) (then (return (call $answer (i32.const 2048)))))
    (call $host_call (i32.const 4096) (call $length (i32.const 4096)) (i32.const 8192) (i32.const 4096)))

  (func (export "resume") (param i32 i32) (result i32) (call $answer (i32.const 3072))))
