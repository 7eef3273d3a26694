mod dotenv;
