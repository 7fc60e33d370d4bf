# The built-in mounts and profiles, in the form of a user's file. An entry of
# the same name in that file goes over its preset.
mounts:
  defillama:
    native: defillama
    api_key: ${DEFILLAMA_API_KEY:-}
    gateway_url: ${IQ_GATEWAY_URL:-}
    gateway_key: ${IQ_GATEWAY_KEY:-}
    base_url: ${DEFILLAMA_BASE_URL:-}
  amm:
    native: amm

profiles:
  default: [defillama, amm]
