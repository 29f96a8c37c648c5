package org.oblivium.proxy.resp;

/**
 * The bounds on one client's input and output.
 *
 * @param commandBytes the most that one command may take in memory
 * @param outputBytes the unread output at which a client is closed
 * @param sharedInputBytes the most that all clients' unfinished commands may take together
 */
public record RespLimits(int bulkBytes, int arguments, long commandBytes, int outputBytes, long sharedInputBytes) {}
