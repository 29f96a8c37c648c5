package org.oblivium.proxy.command;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.oblivium.proxy.text.Text;

/**
 * A key that a command names, and the rights that it needs to it. Reading is learning something of the value, so
 * {@code EXISTS} needs neither right, and {@code LPOP} both.
 */
record KeyUse(byte[] key, int rights) {
    static final int READ = 1;
    static final int WRITE = 2;
    static final int BOTH = READ | WRITE;

    /** The rights to the first key and to the others, where they do not follow from the command's flags. */
    private static final Map<String, int[]> EXCEPTIONS = new HashMap<>();

    static {
        except(0, 0, "exists hexists hlen hstrlen llen scard sismember strlen touch type watch xlen zcard");
        except(0, 0, "memory|usage object|encoding object|freq object|idletime object|refcount");
        except(READ, READ, "xreadgroup");
        except(READ, WRITE, "copy georadius georadiusbymember sort");
        except(WRITE, READ, "bitop geosearchstore sdiffstore sinterstore sunionstore");
        except(WRITE, READ, "zdiffstore zinterstore zrangestore zunionstore");
        except(BOTH, READ, "pfmerge");
        except(BOTH, WRITE, "blmove brpoplpush lmove rename renamenx rpoplpush smove");
        except(BOTH, BOTH, "blmpop blpop brpop bzmpop bzpopmax bzpopmin lmpop lpop rpop spop zmpop zpopmax zpopmin");
        except(BOTH, BOTH, "decr decrby hincrby hincrbyfloat incr incrby incrbyfloat zincrby");
        except(BOTH, BOTH, "bitfield eval evalsha fcall getdel getex getset move setbit");
    }

    static List<KeyUse> of(Command command, byte[][] words) {
        // A shard channel stands where a key would.
        List<byte[]> keys = command.has("pubsub") ? List.of() : command.keys().of(words);
        int[] rights = EXCEPTIONS.get(command.name());
        int usual = rights != null ? rights[1] : command.has("readonly") ? READ : WRITE;
        int first = rights != null ? rights[0] : usual;
        if (command.name().equals("set") && hasWord(words, 3, "get")) {
            first = BOTH;
        } else if (command.name().equals("bitfield") && !hasWord(words, 2, "set") && !hasWord(words, 2, "incrby")) {
            first = READ;
        }
        List<KeyUse> uses = new ArrayList<>();
        for (byte[] key : keys) {
            uses.add(new KeyUse(key, uses.isEmpty() ? first : usual));
        }
        return uses;
    }

    private static boolean hasWord(byte[][] words, int from, String wanted) {
        return Arrays.stream(words)
                .skip(from)
                .anyMatch(word ->
                        word.length == wanted.length() && Text.lower(word).equals(wanted));
    }

    private static void except(int first, int others, String commands) {
        Arrays.stream(commands.split(" ")).forEach(name -> EXCEPTIONS.put(name, new int[] {first, others}));
    }
}
