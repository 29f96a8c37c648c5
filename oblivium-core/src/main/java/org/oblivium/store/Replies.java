package org.oblivium.store;

import io.lettuce.core.RedisException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.TransactionResult;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;

/** Checks the replies to writes. Each method's future fails unless the reply is one that the command gives on success. */
final class Replies {
    private static final String OK = "OK";

    private Replies() {}

    static CompletableFuture<Boolean> ok(RedisFuture<String> reply) {
        return reply.toCompletableFuture().thenApply(Replies::requireOk);
    }

    /** Whether a script has run. If not, it found another fence than it was told to expect. */
    static CompletableFuture<Boolean> script(RedisFuture<String> reply) {
        return reply.toCompletableFuture().thenApply(status -> !"FENCED".equals(status) && requireOk(status));
    }

    /**
     * Whether a transaction has run. If not, a watched key had been touched. Lettuce hands over an error inside the reply
     * as an element, and throws nothing.
     */
    static CompletableFuture<Boolean> transaction(RedisFuture<TransactionResult> exec, List<RedisFuture<?>> queued) {
        return exec.toCompletableFuture().handle((result, error) -> {
            if (error != null) {
                // A refused command names the cause, such as OOM. EXEC only says that one was refused.
                throw new RedisException(queued.stream()
                        .map(RedisFuture::getError)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(Failure.reason(error)));
            }
            if (result.wasDiscarded()) {
                return false;
            }
            for (Object element : result) {
                if (element instanceof Throwable failure) {
                    throw new RedisException("a batch was applied only in part: " + Failure.reason(failure));
                } else if (!(element instanceof Long count && count >= 0)) {
                    requireOk(element);
                }
            }
            if (result.size() != queued.size()) {
                throw new RedisException("it answered " + result.size() + " of " + queued.size() + " writes");
            }
            return true;
        });
    }

    private static boolean requireOk(@Nullable Object status) {
        if (!OK.equals(status)) {
            throw new RedisException("it answered with something other than OK");
        }
        return true;
    }
}
