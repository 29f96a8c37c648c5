package org.oblivium.store;

import static org.oblivium.store.Store.LABEL_BYTES;

import io.lettuce.core.protocol.CommandArgs;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.List;
import java.util.function.IntFunction;

/**
 * The Lua script that applies one hash tag's share of a batch. Its key is the tag's hash. Its first two arguments are
 * the fence that must be there and the fence to leave.
 */
sealed interface TagScript {
    /** One call of the script for one tag. */
    interface Call {
        /** {@code leading}, and then the script's other arguments. */
        CommandArgs<byte[], byte[]> arguments(byte[]... leading);
    }

    String source();

    /** Gives the calls that carry a tag's share of the batch that sets this fence. There is at least one for each tag. */
    IntFunction<List<Call>> divide(Batch batch, byte[] fence, HashTags tags, RequestLimit limit);

    /** The fields that hold what a read of these labels asks for. */
    byte[] fields(byte[] labels);

    /** Writes and deletes. An error ends the script before it reaches the fence. */
    record Plain() implements TagScript {
        /** ARGV: the deleted labels end to end, then labels and objects in turn. Lua's stack holds 8,000 values. */
        private static final String BODY = """
                if (redis.call('HGET', KEYS[1], 'fence') or '') ~= ARGV[1] then
                  return redis.status_reply('FENCED')
                end
                for first = 4, #ARGV, 2000 do
                  redis.call('HSET', KEYS[1], unpack(ARGV, first, math.min(first + 1999, #ARGV)))
                end
                for first = 1, #ARGV[3], 32000 do
                  local labels = {}
                  for at = first, math.min(first + 31999, #ARGV[3]), 16 do
                    labels[#labels + 1] = string.sub(ARGV[3], at, at + 15)
                  end
                  redis.call('HDEL', KEYS[1], unpack(labels))
                end
                if ARGV[2] ~= ARGV[1] then
                  redis.call('HSET', KEYS[1], 'fence', ARGV[2])
                end
                return redis.status_reply('OK')
                """;

        @Override
        public String source() {
            return BODY;
        }

        @Override
        public IntFunction<List<Call>> divide(Batch batch, byte[] fence, HashTags tags, RequestLimit limit) {
            List<IntList> writes = tags.divide(batch.labels());
            List<IntList> deletes = tags.divide(batch.deletes());
            return tag -> calls(batch, writes.get(tag), deletes.get(tag), limit);
        }

        /** The calls that carry the writes and the deletes at these positions. */
        static List<Call> calls(Batch batch, IntList writes, IntList deletes, RequestLimit limit) {
            return limit.slices(writes.size(), batch.objectBytes(), deletes.size()).stream()
                    .map(slice -> call(
                            batch,
                            writes.subList(slice.firstWrite(), slice.endWrite()),
                            deletes.subList(slice.firstDelete(), slice.endDelete())))
                    .toList();
        }

        private static Call call(Batch batch, IntList writes, IntList deletes) {
            return leading -> new BulkArguments(
                            new byte[0],
                            HashTags.pick(batch.labels(), LABEL_BYTES, writes),
                            HashTags.pick(batch.objects(), batch.objectBytes(), writes))
                    .after(leading)
                    .add(HashTags.pick(batch.deletes(), LABEL_BYTES, deletes));
        }

        @Override
        public byte[] fields(byte[] labels) {
            return labels;
        }
    }

    /** Runs steps as {@link SteppingStore} describes, and leaves the same fields. {@code step} defines the function. */
    record Stepping(String step, int objectBytes) implements TagScript {
        @Override
        public String source() {
            return StepScript.forCluster(step);
        }

        @Override
        public IntFunction<List<Call>> divide(Batch batch, byte[] fence, HashTags tags, RequestLimit limit) {
            StepScript script = new StepScript(batch, objectBytes, fence);
            List<IntList> shares = tags.divide(script.resultLabels());
            return tag -> limit.slices(shares.get(tag).size(), batch.objectBytes(), 0).stream()
                    .<Call>map(slice -> leading -> script.addTo(
                            new BulkArguments(new byte[0], new byte[0]).after(leading),
                            shares.get(tag).subList(slice.firstWrite(), slice.endWrite())))
                    .toList();
        }

        @Override
        public byte[] fields(byte[] labels) {
            return SteppingStore.resultLabels(labels);
        }
    }
}
