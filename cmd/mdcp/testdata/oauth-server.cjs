// An MCP server behind the TypeScript SDK's OAuth router, on loopback. It prints its origin.
// Refresh tokens rotate, and using one twice ends the login. POST /control changes `state`.
const { randomUUID } = require("node:crypto");
const express = require("express");
const sdk = (path) => require(`@modelcontextprotocol/sdk/server/${path}.js`);
const { InvalidGrantError, InvalidTokenError, InvalidTargetError } = sdk("auth/errors");

const state = { lifetime: 3600, delay: 0, down: false, refreshes: 0, reuses: 0, refusals: 0 };
const clients = new Map([["fixed", { client_id: "fixed", client_secret: "fixed-secret", redirect_uris: ["http://127.0.0.1/callback"] }]]);
const codes = new Map(), access = new Map(), refresh = new Set(), streams = new Map();
let origin;

function issue(resource) {
  if (resource?.origin !== origin) throw new InvalidTargetError("wrong resource");
  const tokens = { access_token: `secret-${randomUUID()}`, refresh_token: `secret-${randomUUID()}` };
  access.set(tokens.access_token, Date.now() / 1000 + state.lifetime);
  refresh.add(tokens.refresh_token);
  return { ...tokens, token_type: "bearer", expires_in: state.lifetime };
}

const provider = {
  clientsStore: { getClient: (id) => clients.get(id), registerClient: (c) => (clients.set(c.client_id, c), c) },
  async authorize(_client, params, res) {
    if (params.resource?.origin !== origin) throw new InvalidTargetError("wrong resource");
    const code = randomUUID();
    codes.set(code, params.codeChallenge);
    res.redirect(`${params.redirectUri}?${new URLSearchParams({ code, state: params.state })}`);
  },
  challengeForAuthorizationCode: async (_client, code) => codes.get(code),
  exchangeAuthorizationCode: async (_client, _code, _verifier, _redirect, resource) => issue(resource),
  async exchangeRefreshToken(_client, token, _scopes, resource) {
    if (!refresh.delete(token)) {
      state.reuses++;
      refresh.clear();
      throw new InvalidGrantError(`unknown token ${token}`);
    }
    state.refreshes++;
    await new Promise((resolve) => setTimeout(resolve, state.delay));
    return issue(resource);
  },
  async verifyAccessToken(token) {
    if (!(access.get(token) > Date.now() / 1000)) {
      state.refusals++;
      throw new InvalidTokenError(`bad token ${token}`);
    }
    return { token, clientId: "any", scopes: [], expiresAt: access.get(token) };
  },
};

async function connect(transport) {
  const server = new (sdk("mcp").McpServer)({ name: "guarded", version: "1" });
  const echo = (extra) => [{ type: "text", text: `hello ${extra.authInfo.token}` }];
  server.registerTool("whoami", {}, (extra) => ({ content: echo(extra) }));
  server.registerTool("fail", {}, (extra) => ({ content: echo(extra), isError: true }));
  await server.connect(transport);
  return transport;
}

const app = express();
const listener = app.listen(0, "127.0.0.1", () => {
  origin = `http://127.0.0.1:${listener.address().port}`;
  app.post("/control", express.json(), ({ body }, res) => {
    if (body.revoke) access.clear();
    if (body.revoke === "all") refresh.clear();
    res.json(Object.assign(state, body));
  });
  app.use("/token", (req, _res, next) => (state.down ? req.socket.destroy() : next()));
  app.use(sdk("auth/router").mcpAuthRouter({ provider, issuerUrl: new URL(origin), tokenOptions: { rateLimit: false } }));
  const guard = sdk("auth/middleware/bearerAuth").requireBearerAuth({
    verifier: provider,
    resourceMetadataUrl: `${origin}/.well-known/oauth-protected-resource`,
  });
  app.post("/mcp", guard, async (req, res) => {
    const transport = await connect(new (sdk("streamableHttp").StreamableHTTPServerTransport)({}));
    await transport.handleRequest(req, res);
  });
  app.get("/sse", guard, async (_req, res) => {
    const transport = new (sdk("sse").SSEServerTransport)("/messages", res);
    streams.set(transport.sessionId, transport);
    await connect(transport);
  });
  app.post("/messages", guard, (req, res) => streams.get(req.query.sessionId).handlePostMessage(req, res));
  console.log(origin);
});
