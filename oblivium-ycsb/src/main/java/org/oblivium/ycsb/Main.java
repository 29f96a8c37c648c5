package org.oblivium.ycsb;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Properties;
import site.ycsb.Client;
import site.ycsb.DBException;

/**
 * YCSB's client, after a check of the flags and the connection. YCSB would answer a mistake in either with a stack trace
 * from each thread, and exit code 0.
 */
final class Main {
    private static final int MAX_THREADS = 10_000;

    private Main() {}

    public static void main(String[] arguments) {
        try {
            Properties properties = properties(new ArrayDeque<>(List.of(arguments)));
            BindingSettings.of(properties);
            BindingSettings.number(properties, "threadcount", 1, MAX_THREADS);
            for (String count : List.of("recordcount", "target")) {
                BindingSettings.number(properties, count, 1, Integer.MAX_VALUE);
            }
            RedisBinding trial = new RedisBinding();
            trial.setProperties(properties);
            trial.init();
            trial.cleanup();
        } catch (IllegalArgumentException | DBException e) {
            System.err.println("ycsb: " + e.getMessage());
            System.exit(e instanceof DBException ? 1 : 2);
        }
        Client.main(arguments);
    }

    /** As YCSB gathers them: later files win over earlier ones, and flags over files. */
    private static Properties properties(Deque<String> arguments) {
        Properties files = new Properties();
        Properties flags = new Properties();
        while (!arguments.isEmpty()) {
            String flag = arguments.remove();
            switch (flag) {
                case "-load", "-t", "-s" -> {}
                case "-threads" -> flags.setProperty("threadcount", value(flag, arguments));
                case "-target" -> flags.setProperty("target", value(flag, arguments));
                case "-P" -> read(value(flag, arguments), files);
                case "-p" -> {
                    String[] pair = value(flag, arguments).split("=", 2);
                    if (pair.length != 2) {
                        throw new IllegalArgumentException("-p must be followed by NAME=VALUE");
                    }
                    flags.setProperty(pair[0], pair[1]);
                }
                default ->
                    throw new IllegalArgumentException(
                            "unknown flag " + flag.split("[=:]", 2)[0] + "; use -p, -P, -threads, -target or -s");
            }
        }
        files.putAll(flags);
        return files;
    }

    private static String value(String flag, Deque<String> arguments) {
        if (arguments.isEmpty()) {
            throw new IllegalArgumentException(flag + " needs a value");
        }
        return arguments.remove();
    }

    private static void read(String file, Properties properties) {
        try (InputStream in = Files.newInputStream(Path.of(file))) {
            properties.load(in);
        } catch (IOException e) {
            throw new IllegalArgumentException("-P must name a file that can be read, not " + file, e);
        }
    }
}
