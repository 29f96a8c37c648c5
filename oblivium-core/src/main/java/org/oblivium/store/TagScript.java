package org.oblivium.store;

import static org.oblivium.store.Store.LABEL_BYTES;

import io.lettuce.core.protocol.CommandArgs;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.List;

/**
 * The Lua script that applies one hash tag's share of a batch. Its key is the tag's hash. Its first two arguments are
 * the fence that must be there and the fence to leave.
 */
sealed interface TagScript {
    String GUARD = """
            if (redis.call('HGET', KEYS[1], 'fence') or '') ~= ARGV[1] then
              return redis.status_reply('FENCED')
            end
            """;

    /** A batch, divided among the tags. */
    interface Shares {
        /** {@code leading}, and then the script's arguments for this tag. */
        CommandArgs<byte[], byte[]> arguments(int tag, byte[]... leading);
    }

    String source();

    Shares divide(Batch batch, HashTags tags);

    /** The fields that hold what a read of these labels asks for. */
    byte[] fields(byte[] labels);

    /** Writes and deletes. Redis checks its memory only before a script's first write, so a share is whole or absent. */
    record Plain() implements TagScript {
        /** ARGV: the deleted labels end to end, then labels and objects in turn. Lua's stack holds 8,000 values. */
        private static final String BODY = """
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
                redis.call('HSET', KEYS[1], 'fence', ARGV[2])
                return redis.status_reply('OK')
                """;

        @Override
        public String source() {
            return GUARD + BODY;
        }

        @Override
        public Shares divide(Batch batch, HashTags tags) {
            List<IntList> writes = tags.divide(batch.labels());
            List<IntList> deletes = tags.divide(batch.deletes());
            return (tag, leading) -> new BulkArguments(
                            new byte[0],
                            HashTags.pick(batch.labels(), LABEL_BYTES, writes.get(tag)),
                            HashTags.pick(batch.objects(), batch.objectBytes(), writes.get(tag)))
                    .after(leading)
                    .add(HashTags.pick(batch.deletes(), LABEL_BYTES, deletes.get(tag)));
        }

        @Override
        public byte[] fields(byte[] labels) {
            return labels;
        }
    }

    /** Runs steps as {@link SteppingStore} describes, and leaves the same fields. {@code step} defines the function. */
    record Stepping(String step, int objectBytes) implements TagScript {
        /** ARGV: the size of an object, and for each request its source, its label, its result's label and itself. */
        private static final String BODY = """
                local size, sources, requests = tonumber(ARGV[3]), ARGV[4], ARGV[7]
                local fields, result = {'fence', ARGV[2]}, nil
                for i = 1, #sources do
                  local source, at = string.sub(sources, i, i), (i - 1) * (#requests / #sources) + 1
                  if source == 's' then
                    result = redis.call('HGET', KEYS[1], string.sub(ARGV[5], 16 * i - 15, 16 * i))
                  end
                  if source == 'c' then
                    result = string.sub(requests, at, at + size - 1)
                  elseif result and #result == size then
                    result = step(result, requests, at)
                  else
                    result = string.rep('\\0', size)
                  end
                  fields[2 * i + 1], fields[2 * i + 2] = string.sub(ARGV[6], 16 * i - 15, 16 * i), result
                end
                redis.call('HSET', KEYS[1], unpack(fields))
                return redis.status_reply('OK')
                """;

        @Override
        public String source() {
            return step + GUARD + BODY;
        }

        @Override
        public Shares divide(Batch batch, HashTags tags) {
            byte[] sources = SteppingStore.sources(batch);
            byte[] results = fields(batch.labels());
            List<IntList> shares = tags.divide(results);
            return (tag, leading) -> new BulkArguments(new byte[0], new byte[0])
                    .after(leading)
                    .add(objectBytes)
                    .add(HashTags.pick(sources, 1, shares.get(tag)))
                    .add(HashTags.pick(batch.labels(), LABEL_BYTES, shares.get(tag)))
                    .add(HashTags.pick(results, LABEL_BYTES, shares.get(tag)))
                    .add(HashTags.pick(batch.objects(), batch.objectBytes(), shares.get(tag)));
        }

        @Override
        public byte[] fields(byte[] labels) {
            return SteppingStore.resultLabels(labels);
        }
    }
}
