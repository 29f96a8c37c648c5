package org.oblivium.proxy.bench;

import java.nio.ByteBuffer;
import java.util.BitSet;

/**
 * One job queue, on which each client adds a job and takes one in turn, so that the backlog keeps its length.
 *
 * <p>Jobs must leave in the order of their ids. The script that takes them counts them, and so answers with an error as
 * soon as one is lost or comes twice.
 */
final class JobQueue implements Mix {
    static final int BACKLOG = 1000;

    private static final String ADD = """
            local id = redis.call('INCR', KEYS[1])
            redis.call('HSET', ARGV[1] .. id, 'data', ARGV[2])
            redis.call('LPUSH', KEYS[2], id)
            return redis.status_reply('OK')
            """;

    private static final String TAKE = """
            local done = redis.call('RPOP', KEYS[3])
            if done and redis.call('DEL', ARGV[1] .. done) ~= 1 then
              return redis.error_reply('ERR job ' .. done .. ' was lost or done twice')
            end
            local id = redis.call('RPOPLPUSH', KEYS[2], KEYS[3])
            local due = redis.call('INCR', KEYS[1])
            if not id or tonumber(id) ~= due then
              return redis.error_reply('ERR job ' .. due .. ' was lost, or another came twice')
            end
            return redis.call('HGET', ARGV[1] .. id, 'data')
            """;

    private static final String WAITING = "{q}:waiting";
    private static final String JOB = "{q}:job:";

    private final byte[] add;
    private final byte[][] takes;
    private final BitSet hasAdded = new BitSet();
    private final long okShape = RespScanner.shapeOf("+OK");
    private final long jobShape;

    JobQueue(Workload workload) {
        add = Mix.encode("EVAL", ADD, "2", "{q}:added", WAITING, JOB, "x".repeat(workload.valueBytes()));
        takes = new byte[workload.clients()][];
        for (int client = 0; client < takes.length; client++) {
            takes[client] = Mix.encode("EVAL", TAKE, "3", "{q}:taken", WAITING, "{q}:active:" + client, JOB);
        }
        jobShape = RespScanner.shapeOf("$" + workload.valueBytes());
    }

    @Override
    public int loadCount() {
        return BACKLOG;
    }

    @Override
    public long load(int number, ByteBuffer out) {
        out.put(add);
        return okShape;
    }

    @Override
    public long next(int client, ByteBuffer out) {
        hasAdded.flip(client);
        boolean adding = hasAdded.get(client);
        out.put(adding ? add : takes[client]);
        return adding ? okShape : jobShape;
    }

    @Override
    public int maxRequestBytes() {
        return Math.max(add.length, takes[takes.length - 1].length);
    }
}
