package org.oblivium.proxy.family.internal.key;

import static org.oblivium.proxy.command.internal.Flag.DENY_OOM;
import static org.oblivium.proxy.command.internal.Flag.READONLY;
import static org.oblivium.proxy.command.internal.Flag.WRITE;
import static org.oblivium.proxy.command.internal.Flags.flags;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.oblivium.proxy.command.Command.Keys;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.internal.Category;
import org.oblivium.proxy.family.internal.collection.Span;
import org.oblivium.proxy.family.internal.common.Lifetime;
import org.oblivium.proxy.family.internal.common.Results;
import org.oblivium.proxy.family.internal.hash.Hash;
import org.oblivium.proxy.family.internal.list.ListCommands;
import org.oblivium.proxy.family.internal.rdb.RdbInput;
import org.oblivium.proxy.family.internal.rdb.RdbOutput;
import org.oblivium.proxy.family.internal.set.SetCommands;
import org.oblivium.proxy.family.internal.sortedset.ScoredSet;
import org.oblivium.proxy.family.internal.sortedset.ScoredSet.Scored;
import org.oblivium.proxy.family.internal.stream.StreamPayload;
import org.oblivium.proxy.family.internal.stream.StreamValue;
import org.oblivium.proxy.keyspace.Key;
import org.oblivium.proxy.keyspace.Refusal;
import org.oblivium.proxy.keyspace.ValueType;
import org.oblivium.proxy.text.Doubles;
import org.oblivium.proxy.text.Text;

/** {@code DUMP} and {@code RESTORE}. It writes RDB's plain types, and reads those that Redis 2.6 to 7.0 write. */
public final class Payloads {
    private static final int STRING = 0;
    private static final int LIST = 1;
    private static final int SET = 2;
    private static final int HASH = 4;
    private static final int ZSET = 5;
    private static final int LIST_ZIPLIST = 10;
    private static final int SET_INTSET = 11;
    private static final int ZSET_ZIPLIST = 12;
    private static final int HASH_ZIPLIST = 13;
    private static final int LIST_ZIPLISTS = 14;
    private static final int OLD_STREAM = 15;
    private static final int HASH_LISTPACK = 16;
    private static final int ZSET_LISTPACK = 17;
    private static final int LIST_LISTPACKS = 18;
    private static final int STREAM = 19;

    private Payloads() {}

    public static void addTo(CommandTable table) {
        CommandTable.Family rows = table.family("generic", flags(Category.KEYSPACE));
        rows.data("dump", 2, flags(READONLY), Keys.ONE, Payloads::dump);
        rows.data("restore", -4, flags(WRITE, DENY_OOM, Category.DANGEROUS), Keys.ONE, Payloads::restore);
    }

    private static Reply dump(Invocation call) {
        Key key = call.key(1);
        ValueType type = key.type();
        if (type == null) {
            return Reply.NULL;
        }
        // The output's buffer doubles as it grows, and is copied for its checksum.
        call.allowance().use(4 * key.storedBytes());
        RdbOutput out = new RdbOutput();
        switch (type) {
            case STRING -> out.writeByte(STRING).writeString(key.string().read());
            case LIST ->
                write(
                        out,
                        LIST,
                        1,
                        ListCommands.elements(
                                key, new Span(0, key.collection(type).size())));
            case SET -> write(out, SET, 1, SetCommands.members(key));
            case HASH -> write(out, HASH, 2, new Hash(key).all());
            case STREAM -> StreamPayload.write(new StreamValue(key), out.writeByte(STREAM));
            case ZSET -> {
                ScoredSet set = new ScoredSet(key);
                out.writeByte(ZSET).writeLength(set.size());
                set.range(new Span(0, set.size()))
                        .forEach(member -> out.writeString(member.name())
                                .writeLittleEndian(Double.doubleToLongBits(member.score()), 8));
            }
        }
        return Reply.bulk(out.finish());
    }

    private static void write(RdbOutput out, int type, int stringsPerElement, List<byte[]> strings) {
        out.writeByte(type).writeLength(strings.size() / stringsPerElement);
        strings.forEach(out::writeString);
    }

    private static Reply restore(Invocation call) {
        Set<String> options = new HashSet<>();
        long idleSeconds = 0;
        for (int i = 4; i < call.count(); i++) {
            String option = call.option(i);
            options.add(option);
            if (option.matches("idletime|freq")
                    && i + 1 < call.count()
                    && !options.containsAll(Set.of("idletime", "freq"))) {
                call.integer(++i);
                idleSeconds = option.equals("freq")
                        ? Math.min(0, call.integer(i, 0, 255, "Invalid FREQ value, must be >= 0 and <= 255"))
                        : call.integer(i, 0, Long.MAX_VALUE, "Invalid IDLETIME value, must be >= 0");
            } else if (!option.matches("replace|absttl")) {
                throw Errors.syntax();
            }
        }
        Key key = call.key(1);
        if (key.exists() && !options.contains("replace")) {
            throw new Refusal("BUSYKEY Target key name already exists.");
        }
        call.integer(2);
        long ttl = call.integer(2, 0, Long.MAX_VALUE, "Invalid TTL value, must be >= 0");
        long now = call.transaction().now();
        Results.store(call, key, 'g', "restore", target -> {
            RdbInput.parse(call.bytes(3), call.allowance(), in -> read(in, target));
            if (ttl > 0) {
                target.expireAt((options.contains("absttl") ? Lifetime.PXAT : Lifetime.PX).moment(call, 2));
            }
        });
        key.setLastUsed(now - Math.min(idleSeconds, now / 1000 - 1) * 1000);
        return Reply.OK;
    }

    private static Key read(RdbInput in, Key key) {
        int type = in.readByte();
        switch (type) {
            case STRING -> key.setString(in.readString());
            case LIST -> ListCommands.push(key, false, in.readList(in::readString));
            case LIST_ZIPLIST -> ListCommands.push(key, false, in.readZiplist());
            case LIST_ZIPLISTS -> ListCommands.push(key, false, flat(in.readList(in::readZiplist)));
            case LIST_LISTPACKS ->
                ListCommands.push(
                        key,
                        false,
                        flat(in.readList(() -> in.readLength() == 1 ? List.of(in.readString()) : in.readListpack())));
            case SET -> SetCommands.addAll(key, in.readList(in::readString));
            case SET_INTSET -> SetCommands.addAll(key, in.readIntset());
            case HASH -> new Hash(key).putAll(flat(in.readList(() -> List.of(in.readString(), in.readString()))));
            case HASH_ZIPLIST, HASH_LISTPACK ->
                new Hash(key).putAll(type == HASH_ZIPLIST ? in.readZiplist() : in.readListpack());
            case ZSET ->
                fill(key, in.readList(() -> new Scored(in.readString(), Double.longBitsToDouble(in.readSigned(8)))));
            case ZSET_ZIPLIST, ZSET_LISTPACK -> {
                List<byte[]> words = type == ZSET_ZIPLIST ? in.readZiplist() : in.readListpack();
                fill(
                        key,
                        IntStream.iterate(0, i -> i < words.size(), i -> i + 2)
                                .mapToObj(i -> new Scored(words.get(i), Doubles.parse(words.get(i + 1))))
                                .toList());
            }
            case OLD_STREAM, STREAM -> StreamPayload.read(in, new StreamValue(key), type == STREAM);
            default -> RdbInput.require(false);
        }
        RdbInput.require(key.exists());
        return key;
    }

    private static void fill(Key key, List<Scored> members) {
        Set<String> names = new HashSet<>();
        RdbInput.require(members.stream()
                .allMatch(member -> !Double.isNaN(member.score()) && names.add(Text.of(member.name()))));
        new ScoredSet(key).fill(members);
    }

    private static List<byte[]> flat(List<List<byte[]>> lists) {
        return lists.stream().flatMap(List::stream).toList();
    }
}
