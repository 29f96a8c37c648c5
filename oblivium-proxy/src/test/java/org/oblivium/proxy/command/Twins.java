package org.oblivium.proxy.command;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Makes one connection's commands from two sources of chance. One decides their shapes: how many blocks each touches,
 * and how long its chain is. The other decides the secrets: read or write, hit or miss, and which keys. Two of these
 * with the same shapes must cost the same.
 */
final class Twins {
    static final int KEYS = 40;
    private static final int LONGEST_CHAIN = 4;

    /** The commands that need no old contents, and those that need them when their key exists. */
    private static final List<String> BLIND = List.of("GET @", "SET @ 1", "DEL @", "TTL @", "EXISTS @", "SETNX @ 2");

    private static final List<String> MODIFYING = List.of("INCR @", "DECRBY @ 2", "GETRANGE @ 0 0", "GETDEL @");

    /** These find their key, and so always need its block. */
    private static final List<String> FETCHING =
            List.of("HGET hash f", "HSET hash f 1", "HINCRBY hash f 1", "INCR shared", "SISMEMBER set m");

    private final SplittableRandom shapes;
    private final SplittableRandom secrets;
    private final String prefix;
    private final Rules rules;
    private final int spread;
    private final double missing;
    private int newKeys;

    /**
     * @param fetchingShows whether a command that needs old contents has another shape than one that does not
     * @param reuseKeys whether a command may name a key that an earlier one has created or deleted
     */
    record Rules(boolean fetchingShows, boolean reuseKeys) {}

    Twins(SplittableRandom shapes, SplittableRandom secrets, String prefix, Rules rules) {
        this.shapes = shapes;
        this.secrets = secrets;
        this.prefix = prefix;
        this.rules = rules;
        spread = List.of(1, 3, KEYS).get(secrets.nextInt(3));
        missing = List.of(0.0, 0.3, 1.0).get(secrets.nextInt(3));
    }

    /** The data that the commands expect. Each pointer names the next, and the last step's key is an argument. */
    static String data(String prefix) {
        return IntStream.range(0, KEYS)
                .mapToObj(i -> "MSET " + prefix + i + " 5 pointer" + i + " pointer" + (i + 1) % KEYS)
                .collect(Collectors.joining("; ", "", "; HSET hash f 1; SADD set m; SET shared 1"));
    }

    String pipeline() {
        List<String> commands = new ArrayList<>();
        for (int count = 1 + shapes.nextInt(8); count > 0; count--) {
            int width = 1 + shapes.nextInt(12);
            commands.add(
                    switch (shapes.nextInt(12)) {
                        case 0 -> several(width);
                        case 1 -> "MULTI; " + singles(width, "; ") + "; EXEC";
                        case 2 -> script(0, width);
                        case 3, 4 -> script(1 + shapes.nextInt(LONGEST_CHAIN - 1), 1 + width / 4);
                        case 5 -> List.of("PING", "SELECT 0", "DBSIZE").get(shapes.nextInt(3));
                        case 6 -> singles(width, "; ");
                        default -> single();
                    });
        }
        return String.join("; ", commands);
    }

    private String several(int width) {
        String name = pick(List.of("MGET", "MSET", "EXISTS"));
        return IntStream.range(0, width)
                .mapToObj(i -> key() + (name.equals("MSET") ? " 3" : ""))
                .collect(Collectors.joining(" ", name + " ", ""));
    }

    /** Follows pointers, and then runs commands that it could not have begun without the last one. */
    private String script(int pointers, int width) {
        StringBuilder lua = new StringBuilder("local p = KEYS[1] ");
        lua.append("p = redis.call('GET', p) assert(p) ".repeat(pointers));
        for (String command : singles(width, ";").split(";")) {
            lua.append("redis.call('").append(command.replace(" ", "','")).append("') ");
        }
        return "EVAL \"" + lua + "\" 1 pointer" + secrets.nextInt(spread);
    }

    private String singles(int count, String separator) {
        return IntStream.range(0, count).mapToObj(i -> single()).collect(Collectors.joining(separator));
    }

    private String single() {
        int kind = rules.fetchingShows ? shapes.nextInt(2) : secrets.nextInt(3);
        String command = pick(List.of(BLIND, FETCHING, MODIFYING).get(kind));
        return command.replace("@", command.contains("DEL") && !rules.reuseKeys ? newKey() : key());
    }

    private String key() {
        if (secrets.nextDouble() >= missing) {
            return prefix + secrets.nextInt(spread);
        }
        return rules.reuseKeys ? prefix + "new" + secrets.nextInt(spread) : newKey();
    }

    private String newKey() {
        return prefix + "new" + newKeys++;
    }

    private String pick(List<String> choices) {
        return choices.get(secrets.nextInt(choices.size()));
    }
}
