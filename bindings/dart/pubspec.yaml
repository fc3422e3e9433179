name: chattree
description: Run sandboxed WebAssembly plugins as tools of your AI assistant, in your own process.
version: 1.1.0
publish_to: none

environment:
  sdk: ^3.7.0
