# The three samples say the same.
mounts:
  My.Files v2:
    command: npx
    args: [-y, "@scope/server", 8080, true, 1.10, 0x4c0883a69102937d6231471b5dbb6204fe512961708279f2e3e8a5d4b8e3e974]
    env:
      app.mode: café
      PORT: 8080
    tools:
      deny: ["move_*"]
    effects:
      write_file: write
    timeout: 20s
  tracker:
    url: https://example.com/mcp
    headers:
      Authorization: Bearer ${KEY:-none}
    trailing_json: true
profiles:
  work: [tracker]
limits:
  memory: 256MiB
  calls: 1000
policy:
  write: deny
