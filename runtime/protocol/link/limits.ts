const KiB = 1024;
const MiB = 1024 * KiB;

/** What the link takes from the network. docs/reference/security.md lists these. */
export const limits = {
  tokenLifetime: 60 * 60_000,
  openTokensPerNode: 8,
  joinBytes: 4 * KiB,
  failedJoinsPerMinute: 10,
  connections: 16_384,
  /** Milliseconds for the handshake, for a request, and for `hello`. */
  greeting: 30_000,
  messageBytes: 16 * MiB,
  messagesPerSecond: 2000,
  bytesPerSecond: 32 * MiB,
  unsentBytes: 128 * MiB,
  profileBytes: 512 * KiB,
  shapeReportBytes: 128 * KiB,
  reportBytes: 16 * MiB,
  unclaimedShapes: 2000,
  downloadsPerNode: 4,
  waitingDownloadsPerNode: 1000,
  callsPerNode: 16,
};
