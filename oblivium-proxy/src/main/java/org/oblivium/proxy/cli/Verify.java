package org.oblivium.proxy.cli;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import org.oblivium.io.Failure;
import org.oblivium.io.Unpacker;
import org.oblivium.proxy.client.Remote;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "verify",
        description = "Reads every block of a running proxy's store, and names the keys that are damaged.",
        sortOptions = false,
        footer = "%nExample: oblivium verify --proxy redis://127.0.0.1:6380")
final class Verify implements Runnable {
    @Mixin
    private ProxyAddress proxy = new ProxyAddress();

    @Override
    public void run() {
        Deque<byte[]> pieces = new ArrayDeque<>();
        try (Remote remote = proxy.connect()) {
            RemoteTask.run(remote, "VERIFY", pieces::add);
        }
        Unpacker totals = new Unpacker(pieces.remove());
        List<String> damaged = new ArrayList<>();
        pieces.forEach(piece ->
                damaged.addAll(new Unpacker(piece).list(in -> "db" + in.number() + " " + quoted(in.bytes()))));
        damaged.forEach(System.out::println);
        System.out.printf(
                Locale.ROOT,
                "Read %,d blocks, of which %,d are missing or altered.%n",
                totals.number(),
                totals.number());
        if (!damaged.isEmpty()) {
            throw new Failure(damaged.size() + (damaged.size() == 1 ? " key is" : " keys are")
                    + " damaged; overwrite or delete each, or restore a backup");
        }
        System.out.println("No key is damaged.");
    }

    /** Quotes a key as {@code redis-cli} reads it, and escapes anything that a terminal would act on. */
    private static String quoted(byte[] name) {
        StringBuilder text = new StringBuilder("\"");
        for (byte each : name) {
            boolean plain = each >= ' ' && each <= '~' && each != '"' && each != '\\';
            text.append(
                    plain ? String.valueOf((char) each) : "\\x" + HexFormat.of().toHexDigits(each));
        }
        return text.append('"').toString();
    }
}
