package org.oblivium.scheme.ortoa;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.Access;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.Change;
import org.oblivium.spi.Gauge;
import org.oblivium.spi.LongTable;
import org.oblivium.spi.Round;
import org.oblivium.spi.Scheme;
import org.oblivium.spi.SchemeContext;
import org.oblivium.spi.StepRequest;
import org.oblivium.spi.StoreNeed;

/**
 * What ORTOA's variants share. Each access sends one request, and the store steps the block's object by it and returns
 * the result. A read and a write send and leave bytes that look alike, so one round trip hides which it was. The store
 * still learns which block each access names.
 *
 * <p>Accesses to one block are chained within the round, each on the result of the last, so a hot key neither waits
 * nor loses an operation.
 *
 * <p>An object is created by its block's first access. If a result is damaged or worn out, the proxy holds the contents
 * and the block's next access stores them again. That keeps a write that met a damaged object, and sends nothing that
 * depends on whether it was a write.
 */
final class Ortoa implements Scheme {
    private final Protocol protocol;
    private final StoreNeed.Stepped need;
    private final byte[] zeros;
    private final LongTable counts;

    /** The contents of blocks that the next access must store again. */
    private final BytesTable held;

    /** Those of them whose object it must create, and not just write. */
    private final BytesTable toCreate;

    private final Gauge heldBlocks;

    /** What one round has learned of a block so far. */
    private static final class Chain {
        byte @Nullable [] contents;
        boolean damaged;
        boolean worn;
    }

    Ortoa(Protocol protocol, StoreNeed.Stepped need, int blockSize, SchemeContext context) {
        this.protocol = protocol;
        this.need = need;
        zeros = new byte[blockSize];
        counts = context.tables().longs("counts");
        held = context.tables().bytes("held");
        toCreate = context.tables().bytes("to-create");
        heldBlocks = context.gauge("ortoa_held_blocks", "Blocks kept at the proxy until their next access");
        heldBlocks.set(held.size());
    }

    @Override
    public void fetch(Round round, List<Access> accesses) {
        Map<Integer, Chain> chains = new LinkedHashMap<>();
        List<StepRequest> requests = new ArrayList<>();
        List<Protocol.Decoder> decoders = new ArrayList<>();
        for (Access access : accesses) {
            int block = access.block();
            long count = counts.get(block) + 1;
            counts.set(block, count);
            Chain chain = chains.computeIfAbsent(block, unused -> new Chain());
            chain.worn |= protocol.wearsOut(count);
            byte[] initial = count == 1 ? zeros : held.get(block);
            boolean creates = count == 1 || toCreate.get(block) != null;
            byte[] change = access.change() != null ? access.change() : initial;
            chain.contents = initial == null ? chain.contents : initial;
            held.remove(block);
            toCreate.remove(block);
            Protocol.Exchange exchange = creates
                    ? protocol.create(round, block, count, requireNonNull(change))
                    : protocol.access(round, block, count, change);
            requests.add(new StepRequest(block, creates, padded(exchange.bytes(), round)));
            decoders.add(exchange.decoder());
        }

        List<byte @Nullable []> results = round.step(requests);

        for (int i = 0; i < accesses.size(); i++) {
            byte[] result = results.get(i);
            boolean whole = result != null && result.length == need.objectBytes();
            Access access = accesses.get(i);
            serve(
                    round,
                    access,
                    requireNonNull(chains.get(access.block())),
                    whole ? decoders.get(i).decode(requireNonNull(result)) : null);
        }
        chains.forEach((block, chain) -> {
            if (chain.damaged || chain.worn) {
                held.put(block, requireNonNull(chain.contents));
            }
            if (chain.worn || (chain.damaged && !protocol.writesRepair())) {
                toCreate.put(block, new byte[0]);
            }
        });
        heldBlocks.set(held.size());
    }

    private void serve(Round round, Access access, Chain chain, byte @Nullable [] decoded) {
        chain.damaged |= decoded == null;
        byte[] contents = access.change() != null ? access.change() : decoded != null ? decoded : chain.contents;
        if (contents == null) {
            round.lose(access.block());
            contents = zeros;
        }
        chain.contents = contents;
        access.serve(contents);
    }

    /** Changes came with the accesses, and the store already has them. */
    @Override
    public void finish(Round round, List<Change> changes) {}

    private byte[] padded(byte[] bytes, Round round) {
        if (bytes.length == need.payloadBytes()) {
            return bytes;
        }
        byte[] request = new byte[need.payloadBytes()];
        round.random().fill(request);
        System.arraycopy(bytes, 0, request, 0, bytes.length);
        return request;
    }
}
