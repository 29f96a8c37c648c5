/** One running proxy: its state folder, its threads, and how the layers are joined, started and stopped. */
@NullMarked
package org.oblivium.proxy.node;

import org.jspecify.annotations.NullMarked;
