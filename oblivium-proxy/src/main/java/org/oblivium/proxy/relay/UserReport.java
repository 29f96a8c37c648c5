package org.oblivium.proxy.relay;

import org.oblivium.io.Packer;
import org.oblivium.io.Unpacker;

/**
 * What a member tells its leader about the users that its own settings describe. Fields may only be added at the end.
 *
 * @param users the text of an ACL file, with {@code requirepass} applied
 * @param exposed whether other machines can connect to the member
 * @param lastSave the number of the last {@code ACL SAVE} that this process has written to its file, or 0
 */
record UserReport(String users, boolean hasFile, boolean exposed, long lastSave) {
    static UserReport decode(byte[] bytes) {
        Unpacker in = new Unpacker(bytes);
        return new UserReport(in.text(), in.flag(), in.flag(), in.number());
    }

    byte[] encode() {
        return new Packer()
                .text(users)
                .flag(hasFile)
                .flag(exposed)
                .number(lastSave)
                .toBytes();
    }
}
