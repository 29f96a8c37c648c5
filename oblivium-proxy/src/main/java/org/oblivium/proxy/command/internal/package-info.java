/** What other packages of the proxy share with the commands. It is not part of the supported API. */
@NullMarked
package org.oblivium.proxy.command.internal;

import org.jspecify.annotations.NullMarked;
