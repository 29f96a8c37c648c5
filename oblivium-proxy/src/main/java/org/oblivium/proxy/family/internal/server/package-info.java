/** Commands that describe or configure the server. */
@NullMarked
package org.oblivium.proxy.family.internal.server;

import org.jspecify.annotations.NullMarked;
