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
  chain: {native: chain}
  token: {native: token}
  wallet: {native: wallet}
  uniswap: {native: uniswap}
  hts: {native: hts}
  hcs: {native: hcs}
  graph:
    summary: The Graph's subgraphs, queried in GraphQL
    launch:
      - command: ${SUBGRAPH_MCP_BIN}
        env: {GATEWAY_API_KEY: "${GATEWAY_API_KEY}"}
      - url: https://subgraphs.mcp.thegraph.com/sse
        transport: sse
        headers: {Authorization: "Bearer ${GATEWAY_API_KEY}"}
    pass_env: [GATEWAY_API_KEY, SUBGRAPH_REQUEST_TIMEOUT_SECONDS, GRAPH_NETWORK_SUBGRAPH]
    handshake: legacy # the server exits on server/discover
    effects:
      "*": view
      get_schema_by_deployment_id: view
      get_schema_by_subgraph_id: view
      get_schema_by_ipfs_hash: view
      execute_query_by_deployment_id: view
      execute_query_by_ipfs_hash: view
      execute_query_by_subgraph_id: view
      get_top_subgraph_deployments: view
      search_subgraphs_by_keyword: view
      get_deployment_30day_query_counts: view
  mirror:
    summary: Hedera accounts, tokens, topics and transactions
    launch:
      - url: ${MIRRORNODE_MCP_URL}
      - command: ${MIRRORNODE_MCP_BIN}
      - openapi: ${HEDERA_MIRROR_URL}/api/v1/docs/openapi.yml
        base_url: ${HEDERA_MIRROR_URL}
      - openapi: https://${HEDERA_NETWORK:-testnet}.mirrornode.hedera.com/api/v1/docs/openapi.yml
        base_url: https://${HEDERA_NETWORK:-testnet}.mirrornode.hedera.com
        expect: {HEDERA_NETWORK: [testnet, mainnet, previewnet]}
    effects: {"get*": view} # the GETs, which the MCP server does not annotate
  debank:
    summary: Wallet holdings and DeFi positions on EVM chains
    launch:
      - command: npx
        args: &debank [-y, "@iqai/mcp-debank@2.1.1", --tools=dynamic]
        env: {DEBANK_API_KEY: "${DEBANK_API_KEY}"}
      - command: npx
        args: *debank
        env: {IQ_GATEWAY_URL: "${IQ_GATEWAY_URL}", IQ_GATEWAY_KEY: "${IQ_GATEWAY_KEY}"}
    pass_env: [DEBANK_API_KEY, IQ_GATEWAY_URL, IQ_GATEWAY_KEY]
    flatten: true
    adapter: debank
    effects: {"*": view}
  haiku:
    summary: DeFi yields, portfolio analysis, quotes and trades
    command: npx
    args: [-y, haiku-mcp-server@0.0.8]
    pass_env: [HAIKU_API_KEY, HAIKU_BASE_URL, WALLET_PRIVATE_KEY, "RPC_URL_*"]
    trailing_json: true
    adapter: haiku
    effects:
      haiku_get_tokens: view
      haiku_get_balances: view
      haiku_get_quote: view
      haiku_prepare_signatures: view
      haiku_discover_yields: view
      haiku_analyze_portfolio: view
      haiku_execute: chain # it signs even with broadcast: false

profiles:
  default: [defillama, amm]
  uniswap: [chain, token, wallet, uniswap]
  hedera: [hts, hcs, mirror]
