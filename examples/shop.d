// A service with a large catalogue that never changes, and carts that it forgets to remove.
module shop;

import core.thread : Thread;
import core.time : msecs;
import std.conv : to;

class Product
{
    string name;
}

class Cart
{
    Product[30] items;
}

class Shop
{
    Product[] catalogue;
    Cart[long] carts;

    size_t serve(long visitor)
    {
        auto cart = new Cart;
        cart.items[0] = catalogue[visitor % $];
        carts[visitor] = cart; // Nothing ever removes it.
        return (new char[2000] ~ cart.items[0].name).length;
    }
}

__gshared Shop theShop;

void main()
{
    theShop = new Shop;
    foreach (number; 0 .. 200_000)
    {
        theShop.catalogue ~= new Product;
        theShop.catalogue[$ - 1].name = "product " ~ number.to!string;
    }
    for (long visitor;; ++visitor)
    {
        theShop.serve(visitor);
        if (visitor % 20 == 0)
            Thread.sleep(1.msecs);
    }
}
