package org.oblivium.store;

import static org.oblivium.store.Store.LABEL_BYTES;

import io.lettuce.core.protocol.CommandArgs;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.List;

/**
 * One batch of steps as the arguments of a Lua script, which runs them as {@link SteppingStore} does and leaves the same
 * data. A batch may take several calls, each with a run of its requests. Only the last moves the fence, and any of them
 * may be repeated.
 */
final class StepScript {
    /** On one Redis each name is a key beside the fence, which is the first key. */
    private static final String IN_KEYS = """
            local prefix = string.sub(KEYS[1], 1, -6)
            local function fetch(name)
              return redis.pcall('GET', prefix .. name)
            end
            local function put(pairs)
              for i = 1, #pairs, 2 do
                pairs[i] = prefix .. pairs[i]
              end
              redis.call('MSET', unpack(pairs))
            end
            """;

    /** On a cluster each name is a field of the only key. */
    private static final String IN_FIELDS = """
            local function fetch(name)
              return redis.pcall('HGET', KEYS[1], name)
            end
            local function put(pairs)
              redis.call('HSET', KEYS[1], unpack(pairs))
            end
            """;

    /**
     * ARGV: the fence that must be there, the fence to leave, and then what {@link #addTo} adds. A key of another type is a
     * forged object, and any other error ends the script. Lua would let as much garbage pile up as the requests are long,
     * and steps slow down once it outgrows the processor's cache.
     */
    private static final String BODY = """
            local function get(name)
              local value = fetch(name)
              if type(value) ~= 'table' then
                return value
              elseif string.find(value.err or '', 'WRONGTYPE', 1, true) then
                return false
              end
              error(value.err or 'a read was not answered with a string')
            end
            local function digest(label, object)
              return string.sub(redis.sha1hex(label .. object), 1, 16)
            end
            if (get('fence') or '') ~= ARGV[1] then
              return redis.status_reply('FENCED')
            end
            local size, stamp, noteLabel, sources, requests = tonumber(ARGV[3]), ARGV[4], ARGV[5], ARGV[7], ARGV[10]
            local note = #sources > 0 and get(noteLabel) or ''
            if string.sub(note, 1, #stamp) ~= stamp then
              note = stamp
            end
            local receipts, objects, digests, result, done = {}, {}, {note}, nil, false
            for i = 1, #sources do
              local source, at = string.sub(sources, i, i), (i - 1) * (#requests / #sources) + 1
              local label, place = string.sub(ARGV[8], 16 * i - 15, 16 * i), string.sub(ARGV[9], 16 * i - 15, 16 * i)
              if i == 1 or source ~= 'r' then
                result = get(label)
                done = note ~= stamp and result and string.find(note, digest(label, result), 1, true)
                if source == 'r' then
                  result = get(ARGV[6])
                end
              end
              if not done then
                if source == 'c' then
                  result = string.sub(requests, at, at + size - 1)
                elseif result and #result == size then
                  result = step(result, requests, at)
                  collectgarbage()
                else
                  result = string.rep('\\0', size)
                end
                local pairs = place == label and objects or receipts
                pairs[#pairs + 1] = place
                pairs[#pairs + 1] = result
                local mark = place == label and digest(label, result)
                if mark and not string.find(note, mark, 1, true) then
                  digests[#digests + 1] = mark
                end
              end
            end
            if #receipts > 0 then
              put(receipts)
            end
            if #objects > 0 then
              put({noteLabel, table.concat(digests)})
              put(objects)
            end
            if ARGV[2] ~= ARGV[1] then
              put({'fence', ARGV[2]})
            end
            return redis.status_reply('OK')
            """;

    private final Batch batch;
    private final int objectBytes;
    private final byte[] stamp;
    private final byte[] sources;
    private final byte[] results;

    StepScript(Batch batch, int objectBytes, byte[] fence) {
        this.batch = batch;
        this.objectBytes = objectBytes;
        stamp = StepNote.stamp(fence);
        sources = SteppingStore.sources(batch);
        results = SteppingStore.resultLabels(batch.labels());
    }

    /** {@code step} defines the function of that name. */
    static String forOneRedis(String step) {
        return step + IN_KEYS + BODY;
    }

    static String forCluster(String step) {
        return step + IN_FIELDS + BODY;
    }

    /** Where each request's result is kept. */
    byte[] resultLabels() {
        return results;
    }

    /** Every label that a call with these requests may read or write. */
    List<byte[]> labelsTouched(IntList positions) {
        if (positions.isEmpty()) {
            return List.of();
        }
        List<byte[]> labels = new ArrayList<>(List.of(StepNote.label(), previousResult(positions)));
        positions.intStream().forEach(i -> labels.add(Batch.label(results, i)));
        // The last request's object is not among the results if a later call has more requests for it.
        labels.add(Batch.label(batch.labels(), positions.getInt(positions.size() - 1)));
        return labels;
    }

    /** Where the result before the first of these requests is. A call that starts amid one object's requests reads it. */
    private byte[] previousResult(IntList positions) {
        boolean continues = !positions.isEmpty() && sources[positions.getInt(0)] == 'r';
        return continues ? Batch.label(results, positions.getInt(0) - 1) : StepNote.label();
    }

    /** Adds the arguments that follow the two fences, for the requests at these positions. */
    CommandArgs<byte[], byte[]> addTo(CommandArgs<byte[], byte[]> arguments, IntList positions) {
        return arguments
                .add(objectBytes)
                .add(stamp)
                .add(StepNote.label())
                .add(previousResult(positions))
                .add(HashTags.pick(sources, 1, positions))
                .add(HashTags.pick(batch.labels(), LABEL_BYTES, positions))
                .add(HashTags.pick(results, LABEL_BYTES, positions))
                .add(HashTags.pick(batch.objects(), batch.objectBytes(), positions));
    }
}
