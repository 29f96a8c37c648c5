package org.oblivium.store;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.oblivium.spi.SettingException;

/** The servers of an address that names several: the seeds of a Redis Cluster, or the sentinels of one master. */
sealed interface Fleet {
    int MAX_SERVERS = 16;

    List<Endpoint> servers();

    record Cluster(List<Endpoint> servers, int tags) implements Fleet {
        static final String FORM = "redis-cluster://[[user]:password@]host[:port][,host[:port]...][?tags=N],"
                + " or rediss-cluster:// for TLS";
        private static final int PORT = 6379;
        private static final int DEFAULT_TAGS = 64;
        private static final int MAX_TAGS = 4096;

        /** {@code rest} is what follows the hosts. Throws {@link IllegalArgumentException} for another form. */
        static Cluster parse(String setting, String hosts, String rest) {
            String tags = match("/?(?:\\?tags=(\\d{1,9}))?", rest).group(1);
            int count = tags == null ? DEFAULT_TAGS : Integer.parseInt(tags);
            SettingException.checkRange(setting + "'s tags", count, 1, MAX_TAGS);
            return new Cluster(endpoints(setting, hosts, PORT), count);
        }

        @Override
        public String toString() {
            return list(servers);
        }
    }

    record Sentinels(List<Endpoint> servers, int database, String master) implements Fleet {
        static final String FORM = "redis-sentinel://[[user]:password@]host[:port][,host[:port]...][/database]#master,"
                + " or rediss-sentinel:// for TLS";
        private static final int PORT = 26_379;

        /** {@code rest} is what follows the hosts. Throws {@link IllegalArgumentException} for another form. */
        static Sentinels parse(String setting, String hosts, String rest) {
            Matcher parts = match("(?:/(\\d{1,9})?)?#([\\w.:-]{1,128})", rest);
            int database = parts.group(1) == null ? 0 : Integer.parseInt(parts.group(1));
            return new Sentinels(endpoints(setting, hosts, PORT), database, parts.group(2));
        }

        @Override
        public String toString() {
            return master + " of the sentinels " + list(servers);
        }
    }

    private static List<Endpoint> endpoints(String setting, String hosts, int defaultPort) {
        List<Endpoint> servers = new ArrayList<>();
        for (String server : hosts.split(",", -1)) {
            Matcher parts = match("(?:([\\w.-]+)|\\[([\\p{XDigit}:.]+)])(?::(\\d{1,5}))?", server);
            int port = parts.group(3) == null ? defaultPort : Integer.parseInt(parts.group(3));
            if (port == 0 || port > Endpoint.MAX_PORT) {
                throw new IllegalArgumentException();
            }
            servers.add(new Endpoint(parts.group(parts.group(1) == null ? 2 : 1), port));
        }
        if (servers.size() > MAX_SERVERS) {
            throw new SettingException(setting + " must name at most " + MAX_SERVERS + " hosts");
        }
        return servers.stream().distinct().toList();
    }

    private static Matcher match(String form, String text) {
        Matcher matcher = Pattern.compile(form).matcher(text);
        if (!matcher.matches()) {
            throw new IllegalArgumentException();
        }
        return matcher;
    }

    private static String list(List<Endpoint> servers) {
        return servers.stream().map(Endpoint::toString).collect(Collectors.joining(","));
    }
}
