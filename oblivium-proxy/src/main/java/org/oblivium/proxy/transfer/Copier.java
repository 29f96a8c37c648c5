package org.oblivium.proxy.transfer;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiConsumer;
import org.oblivium.proxy.client.Answer;

/**
 * Copies keys, each whole or not at all. A value travels as a {@code DUMP} payload if it can. One that is large, or
 * whose payload the target does not know, is written in pieces under another name and then renamed.
 */
final class Copier {
    private static final long MAX_PAYLOAD_BYTES = 16 << 20;

    private final KeyReader source;
    private final KeyReader target;
    private final boolean replacing;
    private final BiConsumer<byte[], String> refusals;

    /** {@code refusals} is told of each key that the target does not take, and why. */
    Copier(KeyReader source, KeyReader target, boolean replacing, BiConsumer<byte[], String> refusals) {
        this.source = source;
        this.target = target;
        this.replacing = replacing;
        this.refusals = refusals;
    }

    void copy(List<KeyInfo> keys) {
        List<KeyInfo> small = new ArrayList<>();
        for (KeyInfo key : keys) {
            if (key.valueType() == null) {
                refusals.accept(key.name(), "its type is a module's");
            } else if (key.bytes() > MAX_PAYLOAD_BYTES) {
                copyInPieces(key);
            } else {
                small.add(key);
            }
        }
        KeyInfo.groups(small).forEach(this::copyPayloads);
    }

    private void copyPayloads(List<KeyInfo> keys) {
        Iterator<Answer> payloads =
                source.ask(keys, key -> List.of("DUMP", key.name())).iterator();
        List<KeyInfo> sent = new ArrayList<>();
        List<List<Object>> commands = new ArrayList<>();
        for (KeyInfo key : keys) {
            Answer payload = payloads.next();
            if (!payload.error().isEmpty()) {
                copyInPieces(key);
            } else if (!payload.isNull()) {
                List<Object> restore = List.of(
                        "RESTORE", key.name(), Math.max(0, key.expiresAt()), payload.bytes(), "ABSTTL", "REPLACE");
                commands.add(restore.subList(0, restore.size() - (replacing ? 0 : 1)));
                sent.add(key);
            }
        }
        Iterator<Answer> replies = target.remote.pipeline(commands).iterator();
        for (KeyInfo key : sent) {
            String error = checked(replies.next());
            if (!error.isEmpty() && !error.startsWith("BUSYKEY")) {
                copyInPieces(key);
            }
        }
    }

    private void copyInPieces(KeyInfo key) {
        ValueType valueType = requireNonNull(key.valueType());
        byte[] partial = StagingKeys.of(key.name());
        try {
            send(List.of(List.of("DEL", partial)));
            source.readOn(
                    key,
                    source.firstPages(List.of(key), KeyInfo::pageElements).get(0),
                    page -> send(valueType.write(partial, page)));
            if (valueType == ValueType.STREAM) {
                StreamState.describe(
                        source.remote, key.name(), partial, source.exactExpiry && target.exactExpiry, this::send);
            }
            if (key.expiresAt() != KeyInfo.NEVER) {
                send(List.of(List.of("PEXPIREAT", partial, key.expiresAt())));
            }
            send(List.of(List.of(replacing ? "RENAME" : "RENAMENX", partial, key.name())));
        } catch (Refused refused) {
            // There is nothing to rename if the key was deleted, or has expired, meanwhile.
            if (!refused.reason.equals("ERR no such key")) {
                refusals.accept(key.name(), refused.reason);
            }
        }
        target.remote.call("DEL", partial);
    }

    private void send(List<List<Object>> commands) {
        for (Answer reply : target.remote.pipeline(commands)) {
            if (!checked(reply).isEmpty()) {
                throw new Refused(reply.error());
            }
        }
    }

    /**
     * Returns the reply's error. It throws if the error is one that every other key would get too, such as a full
     * target.
     */
    private static String checked(Answer reply) {
        if (reply.error()
                .matches("(?s)(OOM|READONLY|LOADING|MISCONF|NOAUTH) .*|.*outcome of this command is unknown")) {
            reply.orFail();
        }
        return reply.error();
    }

    private static final class Refused extends RuntimeException {
        private static final long serialVersionUID = 1;

        private final String reason;

        Refused(String reason) {
            super(reason);
            this.reason = reason;
        }
    }
}
