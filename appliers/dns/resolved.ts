/** Shell functions for a machine whose look-ups go through systemd-resolved. They need `link` and `await_answer`. */
export const RESOLVED = `# Set on our own link, so that systemd-resolved sends us the mesh's names and keeps its servers for all others.
route() {
  await_answer
  resolvectl domain $link "~$SUFFIX" && resolvectl default-route $link false && resolvectl dns $link "$ADDRESS"
}

unroute() { resolvectl revert $link 2>/dev/null || true; }
`;
