package org.oblivium.proxy.command;

/** A connection that discards its output, for commands that no client has sent. */
final class NullConnection implements Connection {
    @Override
    public void send(Reply reply, int protocol) {}

    @Override
    public void flush() {}

    @Override
    public void pause(boolean paused) {}

    @Override
    public void finish() {}

    @Override
    public void abort() {}

    @Override
    public String remoteAddress() {
        return "";
    }

    @Override
    public String localAddress() {
        return "";
    }

    @Override
    public long unsentBytes() {
        return 0;
    }
}
